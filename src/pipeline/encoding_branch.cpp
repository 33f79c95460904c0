#include "pipeline/encoding_branch.hpp"

#include <utility>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/trace.hpp"

namespace fl {

EncodingBranch::EncodingBranch(const Plan& plan, const BranchPlan& own, const Input& source)
    : Branch(own, source.spec),
      encoder_(open_encoder(own.encoder)),
      develop_stage_(plan, own, source, *encoder_),
      accepted_(own.queue_length) {
  const Track track{own.encoder.codec, encoder_->inputs().spec(), own.encoder.rate,
                    encoder_->headers()};
  sinks_.emplace(own, track);
}

void EncodingBranch::start(Crew& crew) {
  crew.start([this] { encode_frames(); });
  try {
    crew.start([this] { develop_frames(); });
  } catch (...) {
    cut_short();
    developed_.close();
    throw;
  }
}

Frame EncodingBranch::lend(Deadline deadline) {
  const auto loan = std::make_shared<Permit>(loans_.take(deadline));
  if (!*loan) {
    fail(Fault::timeout, "the encoder lends {} frames at most; push or release one",
         encoder_input_frames - 1);
  }
  const Frame frame = encoder_->inputs().acquire(deadline);
  return {frame.spec(), std::shared_ptr<Buffer>(frame.buffer().get(), [frame, loan](Buffer*) {})};
}

void EncodingBranch::check_look(const Look& look) const {
  if (plan().kind != BranchPlan::Kind::raw) {
    validate_develop(input(), encoder_->inputs().spec(), look);
  }
}

void EncodingBranch::check_bitrate_can_change() const {
  if (!encoder_->can_change_bitrate()) {
    fail(Fault::unavailable, "{} cannot change its bitrate while it runs", encoder_->description());
  }
}

std::string EncodingBranch::advice_on_drops() const {
  if (!is_video(plan().encoder.codec))
    return "try a lower rate, a smaller size, or a faster disk or reader";
  if (std::string_view(encoder_->name()) == "software") {
    return "the encoder is in software: use a GPU, a lower rate or a crop";
  }
  return fmt::format("try {}, a lower rate or a faster disk",
                     spelled("the fast preset", R"(preset="fast")", "--preset fast"));
}

void EncodingBranch::develop_frames() {
  attempt([&] {
    while (std::optional<Work> work = accepted_.pop()) {
      work->ticket.room.reset();
      Developed frame{Reservation(develop_stage_.run(*work)), work->arrival, work->ticket.controls};
      work.reset();  // The source is free before the encoder is waited for.
      if (!developed_.push(frame)) break;
    }
  });
  developed_.close();
  const Subject subject(plan().name);
  accepted_.discard();
}

void EncodingBranch::encode_frames() {
  const PacketHandler write_packet = [this](const Packet& packet) { write(packet); };
  attempt([&] {
    run_encode_loop(developed_, *encoder_, *sinks_, plan().file.segment_ns, write_packet);
  });
  developed_.discard();
  // Also after a failure, for the good frames that the encoder still holds.
  if (!sinks_->file_failed()) attempt([&] { encoder_->flush(write_packet); });
  attempt([&] { sinks_->close(outcome()); });
  if (const auto kept = sinks_->kept()) statistics().keep_only(kept->packets, kept->bytes);
  const Subject subject(plan().name);
  sinks_.reset();
}

void EncodingBranch::write(const Packet& packet) {
  const TraceRange range("branch: write", packet.props.identity.index);
  const Clock::duration latency = Clock::now() - packet.props.pushed;
  sinks_->store(packet);
  statistics().frame_written(latency, packet.bytes.size());
  if (const std::lock_guard lock(notifying_); !silenced_) sinks_->notify(packet);
}

void EncodingBranch::silence() {
  const std::lock_guard lock(notifying_);
  silenced_ = true;
}

void EncodingBranch::conclude() {
  statistics().drop_the_rest();
  attempt([&] { develop_stage_.conclude(); });
}

}  // namespace fl
