#include "pipeline/intake.hpp"

#include <algorithm>
#include <utility>

#include "base/clocks.hpp"
#include "base/trace.hpp"
#include "develop/developer.hpp"
#include "frame/copy.hpp"

namespace fl {
namespace {

std::shared_ptr<const ClockOptions> clock_options(const Plan& plan,
                                                  const RecorderOptions& options) {
  const bool has_bitrate = std::ranges::any_of(
      plan.branches, [](const BranchPlan& branch) { return branch.encoder.options.bitrate > 0; });
  return std::make_shared<ClockOptions>(
      ClockOptions{options.rate, options.rate_is_known, options.rate_is_chosen || has_bitrate,
                   options.live, fmt::format("'{}'", plan.branches.front().name)});
}

bool must_not_drop(const Branch& branch) {
  return branch.plan().overflow == Overflow::fail && !branch.failure();
}

}  // namespace

Intake::Intake(const Plan& plan, const RecorderOptions& options, Branches branches)
    : input_(plan.input.spec),
      gpu_(plan.gpu),
      fps_(options.rate.fps()),
      timeout_ms_(options.live ? 0 : options.timeout_ms),
      spare_count_(plan.branches.front().queue_length + overlapped_frames),
      branches_(branches),
      clock_(clock_options(plan, options)) {
  if (plan.copies) fan_out_.emplace(plan, branches);
  // Pageable frames are likely to come as pointers, and a camera's callback cannot wait for this.
  if (options.live && plan.input.place.memory == Memory::host) spares_in(Place::host_for(gpu_));
}

void Intake::start(Crew& crew) {
  if (fan_out_) fan_out_->start(crew);
}

void Intake::close() {
  fan_out_ ? fan_out_->close() : branches_.front()->close();
}

void Intake::conclude() {
  clock_.conclude();
}

std::optional<Levels> Intake::measured(size_t branch) {
  return fan_out_ ? fan_out_->measured(branch) : branches_[branch]->measured();
}

void Intake::push(Reservation pixels, Call call) {
  admit(pixels.frame().stamp(), call, [&](Deadline) { return std::optional(std::move(pixels)); });
}

void Intake::push_copy(const Frame& frame, Call call) {
  admit_copy(frame.place(), frame.stamp(), call, [&](const Frame& spare) {
    Gpu* const gpu = frame.place().gpu;
    if (gpu && !spare_stream_) spare_stream_.emplace(*gpu);
    copy(frame, spare, gpu ? spare_stream_->get().handle : on_host);
    return spare.relabelled(frame.spec().colour);
  });
}

void Intake::push_copy(const uint8_t* pixels, size_t pitch, const Stamp& stamp, Call call) {
  const Image image{input_, Layout::pitched(input_, pitch).planes_at(const_cast<uint8_t*>(pixels))};
  if (locate(pixels).memory == Memory::device) {
    fail(Fault::argument, "these pixels are in device memory; wrap them as a frame and push that");
  }
  admit_copy(Place::host_for(gpu_), stamp, call, [&](const Frame& spare) {
    const Access access(spare, Mode::write);
    if (pitch == 0 && input_.format->samples.rows_run_on(input_.size.width)) {
      separate_rows(pixels, access.image());
    } else {
      copy_image(image, access.image());
    }
    return spare;
  });
}

const Pool& Intake::spares_in(Place place) {
  if (fan_out_ && fan_out_->copies().place() == place) return fan_out_->copies();
  std::optional<Pool>& spares = spares_[place.on_gpu()];
  if (!spares) spares.emplace(input_, place, spare_count_);
  return *spares;
}

void Intake::admit_copy(Place place, const Stamp& stamp, Call call,
                        const std::function<Frame(const Frame&)>& fill) {
  admit(stamp, call, [&](Deadline deadline) -> std::optional<Reservation> {
    const std::optional<Frame> spare = spares_in(place).try_acquire(deadline);
    if (!spare) return std::nullopt;
    return Reservation(fill(*spare));
  });
}

void Intake::admit(const Stamp& stamp, Call call, const MakeFrame& make_frame) {
  const auto [pushed, deadline] = call;
  const Identity identity = identify(stamp.identity, pushed);
  const TraceRange range("intake: push", identity.index);
  FrameClock clock = clock_;
  const Arrival arrival{identity, stamp.timestamp,
                        clock.advance(timestamp_for_clock(stamp), pushed), pushed};

  std::vector<Ticket> tickets(branches_.size());
  claim_room(tickets, deadline);
  const bool wanted = std::ranges::any_of(tickets, [](const Ticket& one) { return !!one.room; });
  std::optional<Reservation> pixels = wanted ? make_frame(deadline) : std::nullopt;
  if (!pixels) {
    for (const auto& branch : branches_) {
      if (must_not_drop(*branch)) time_out(*branch);
    }
    for (Ticket& ticket : tickets) ticket.room.reset();
  }

  // From here on nothing fails. A frame that is dropped leaves a gap in time and in the indices.
  clock_ = clock;
  next_index_ = identity.index + (identity.index < INT64_MAX ? 1 : 0);
  for (size_t i = 0; i < branches_.size(); ++i) {
    tickets[i] = branches_[i]->admit(std::move(tickets[i].room), pushed);
  }
  if (pixels && fan_out_) {
    fan_out_->accept({*std::move(pixels), arrival, std::move(tickets)});
  } else if (pixels) {
    branches_.front()->accept({*std::move(pixels), arrival, std::move(tickets.front())});
  }
  clock_.report();
}

/// The branches that can be waited for come first, which gives the others that much longer.
void Intake::claim_room(std::vector<Ticket>& tickets, Deadline deadline) {
  for (const Overflow turn : {Overflow::fail, Overflow::drop_after_wait, Overflow::drop_at_once}) {
    for (size_t i = 0; i < branches_.size(); ++i) {
      Branch& branch = *branches_[i];
      if (branch.plan().overflow != turn) continue;
      tickets[i].room = branch.claim_room(deadline);
      if (!tickets[i].room && must_not_drop(branch)) time_out(branch);
    }
  }
  require_a_branch();
}

void Intake::time_out(const Branch& full) const {
  const std::string message = fmt::format(
      "the recorder's queue stayed full for {} ms; the encoder or disk is behind", timeout_ms_);
  throw attributed(full.plan(), Error(Fault::timeout, message));
}

void Intake::require_a_branch() const {
  if (std::ranges::all_of(branches_, [](const auto& branch) { return !!branch->failure(); })) {
    std::rethrow_exception(branches_.front()->failure());
  }
}

/// Indices increase, and a frame that does not say when it was taken gets the time of its push.
Identity Intake::identify(Identity given, Clock::time_point pushed) const {
  given.index = std::max(given.index, next_index_);
  if (given.host_ns == unknown) given.host_ns = host_ns_of(pushed);
  if (given.utc_ns == unknown &&
      __builtin_add_overflow(given.host_ns, utc_offset_ns(), &given.utc_ns)) {
    given.utc_ns = unknown;
  }
  return given;
}

/// A source that knows no rate makes its timestamps up, and those give way to the recorder's rate.
int64_t Intake::timestamp_for_clock(const Stamp& stamp) const {
  if (stamp.rate.assumed && stamp.rate.fps != fps_) return no_timestamp;
  return stamp.timestamp != no_timestamp ? stamp.timestamp : stamp.identity.camera_ns;
}

}  // namespace fl
