#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "pipeline/fan_out.hpp"

namespace fl {

/// Where frames enter a recorder. It gives each its identity and its time, once for all branches,
/// and finds out which of them have room. One thread at a time may push.
class Intake : Immovable {
 public:
  Intake(const Plan& plan, const RecorderOptions& options, Branches branches);

  void start(Crew& crew);

  /// When a push began, and when it gives up.
  struct Call {
    Clock::time_point began;
    Deadline deadline;
  };

  /// Any thread may ask, before it waits for its turn.
  Call begin_call() const { return {Clock::now(), Deadline::after_ms(timeout_ms_)}; }

  /// These three either count the frame in every branch, or throw and do nothing.
  void push(Reservation pixels, Call call);
  /// For a frame that only the calling thread can read.
  void push_copy(const Frame& frame, Call call);
  void push_copy(const uint8_t* pixels, size_t pitch, const Stamp& stamp, Call call);

  /// Throws a failure once no branch is left.
  void require_a_branch() const;

  /// No frame follows. Any thread may call it.
  void close();

  /// Settles the last frame's time, and logs what was wrong with the timestamps.
  void conclude();

  /// What AE and AWB have found for a branch. Any thread may ask.
  std::optional<Levels> measured(size_t branch);

 private:
  /// Gives the frame to queue, or nothing if there was no memory free for it by the deadline.
  using MakeFrame = std::function<std::optional<Reservation>(Deadline)>;

  void admit(const Stamp& stamp, Call call, const MakeFrame& make_frame);
  void admit_copy(Place place, const Stamp& stamp, Call call,
                  const std::function<Frame(const Frame&)>& fill);
  void claim_room(std::vector<Ticket>& tickets, Deadline deadline);
  [[noreturn]] void time_out(const Branch& full) const;
  Identity identify(Identity given, Clock::time_point pushed) const;
  int64_t timestamp_for_clock(const Stamp& stamp) const;
  const Pool& spares_in(Place place);

  ImageSpec input_;
  Gpu* gpu_;
  double fps_;
  int timeout_ms_;
  int spare_count_;
  Branches branches_;

  FrameClock clock_;
  int64_t next_index_ = 0;
  /// For pixels that cannot be read later: on the host, and on the GPU.
  std::array<std::optional<Pool>, 2> spares_;
  std::optional<WorkStream> spare_stream_;
  std::optional<FanOut> fan_out_;
};

}  // namespace fl
