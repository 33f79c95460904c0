#include "pipeline/packet_sinks.hpp"

#include <algorithm>

#include "mux/write_behind.hpp"

namespace fl {

PacketSinks::PacketSinks(const BranchPlan& plan, const Track& track, TrialSlot& trial_slot)
    : callback_(plan.on_packet), depends_on_receivers_(plan.depends_on_receivers) {
  if (track.codec == Codec::ffv1) configuration_.assign(track.headers.begin(), track.headers.end());
  if (!plan.path.empty() && !is_url(plan.path)) {
    file_ = plan.trials ? open_trial_sink(plan, trial_slot)
                        : open_sink(plan.path, plan.file, *plan.container, track);
    // An uncompressed packet is one of the encoder's few frames, so it cannot wait in a queue.
    if (plan.file.live && (is_video(track.codec) || track.codec == Codec::ffv1))
      file_ = write_behind(std::move(file_), track.rate);
  }
  const bool waits = plan.overflow != Overflow::drop_at_once && depends_on_receivers_;
  const PublishOptions publishing{waits, plan.file.ending};
  if (is_url(plan.path)) publishers_.push_back(open_publisher(plan.path, track, publishing));
  if (!plan.publish.empty()) publishers_.push_back(open_publisher(plan.publish, track, publishing));
}

template <class Step>
void PacketSinks::on_file(Step step) {
  if (!file_ || file_failed_) return;
  file_failed_ = true;
  step(*file_);
  file_failed_ = false;
}

void PacketSinks::store(const Packet& packet) {
  on_file([&](Sink& file) { file.write(packet); });
  for (const auto& publisher : publishers_) publisher->write(packet);
}

void PacketSinks::skip(const Absence& absence) {
  on_file([&](Sink& file) { file.skip(absence); });
}

void PacketSinks::notify(const Packet& packet) {
  if (!callback_ || callback_failed_) return;
  callback_failed_ = true;
  callback_({packet.bytes, packet.key, packet.props, configuration_});
  callback_failed_ = false;
}

void PacketSinks::idle() {
  on_file([](Sink& file) { file.idle(); });
}

bool PacketSinks::take_key_frame_request() {
  return std::ranges::count_if(publishers_, &Publisher::take_key_frame_request) > 0;
}

const Publisher& PacketSinks::best_publisher() const {
  return **std::ranges::max_element(
      publishers_, {}, [](const auto& publisher) { return publisher->kept().packets; });
}

std::optional<Tally> PacketSinks::kept() const {
  if (file_failed_) return file_->kept();
  return only_publishes() ? std::optional(best_publisher().kept()) : std::nullopt;
}

void PacketSinks::close(Outcome outcome) {
  try {
    on_file([&](Sink& file) { file.close(outcome); });
  } catch (...) {
    file_->close(Outcome::damaged);
    throw;
  }
  if (file_failed_) file_->close(Outcome::damaged);
  for (const auto& publisher : publishers_) publisher->close(outcome);
  if (depends_on_receivers_) best_publisher().fail_unless_delivered();
}

}  // namespace fl
