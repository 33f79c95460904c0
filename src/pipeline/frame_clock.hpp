#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/deadline.hpp"
#include "format/frame_rate.hpp"

namespace fl {

/// The pts of a frame whose timestamp jumps ahead. Only the next timestamp shows whether that was a
/// pause or a bad value, so the pushing thread settles it when the next frame comes. If an encoding
/// thread's wait times out first, the default time holds.
class PendingTime {
 public:
  PendingTime(int64_t default_time, Deadline deadline)
      : default_time_(default_time), deadline_(deadline) {}

  /// The first call that settles the time wins. Both return the settled time.
  int64_t settle(std::optional<int64_t> time);
  int64_t await();

 private:
  std::mutex mutex_;
  std::condition_variable settled_;
  std::optional<int64_t> time_;
  int64_t default_time_;
  Deadline deadline_;
};

/// A frame's time, in nanoseconds from the start of the recording.
struct FrameTime {
  int64_t time = 0;
  std::shared_ptr<PendingTime> pending{};

  /// Blocks for a short while if the time is still pending.
  int64_t get() const { return pending ? pending->await() : time; }
};

struct ClockOptions {
  FrameRate rate{};
  bool rate_is_known = false;  ///< The user or the source gave it.
  /// The user gave it, or gave a bitrate, which rate control divides by it.
  bool rate_matters = false;
  bool live = false;
  std::string name = "the recording";  ///< For messages.
};

/// Turns capture timestamps into increasing pts. A frame whose timestamp is missing, repeated, an
/// outlier or in the wrong unit is placed after the frame before. If the camera's clock restarts,
/// the pts go on from the new timestamps.
///
/// It can be copied, so that a push that fails can be undone.
class FrameClock {
 public:
  explicit FrameClock(std::shared_ptr<const ClockOptions> options);

  FrameTime advance(int64_t timestamp, Clock::time_point arrival);

  /// Logs the anomalies that advance() has found, at a limited rate.
  void report();

  /// Settles a pending jump and logs the last findings. No frame may follow.
  void conclude();

 private:
  /// A timestamp, and the frame that had it.
  struct Mark {
    int64_t stamp;
    int64_t time;
    Clock::time_point arrival;
  };
  struct Jump {
    Mark mark;
    int64_t fallback;  ///< The time if the timestamp is wrong.
    std::shared_ptr<PendingTime> pending;
  };

  FrameTime follow(int64_t stamp, Clock::time_point arrival);
  void accept(Mark mark);
  void reject(Mark mark);
  void settle_jump(std::optional<int64_t> next_stamp);
  bool follows_outlier(int64_t stamp) const;
  int64_t usual_step() const;
  int64_t fallback_time(Clock::time_point arrival) const;
  void report_unit();
  void report_rate();

  std::shared_ptr<const ClockOptions> options_;
  std::optional<Mark> anchor_;   ///< The latest timestamp that was accepted.
  std::optional<Mark> outlier_;  ///< The latest that was rejected, if it came after `anchor_`.
  std::optional<Jump> jump_;
  std::array<int64_t, 3> last_steps_;

  int64_t last_time_ = -1;
  Clock::time_point last_arrival_;
  int64_t counted_from_ = 0;  ///< Frames without timestamps are counted from this time.
  int64_t counted_ = 0;
  int64_t since_anchor_ = 0;  ///< In frames.

  int64_t accepted_steps_ = 0;
  int64_t accepted_span_ = 0;
  int64_t tiny_steps_ = 0;
  int64_t last_tiny_step_ = 0;
  int64_t outliers_ = 0;
  int64_t last_outlier_ = 0;
  double last_outlier_offset_ = 0;
  int64_t next_reported_outlier_ = 1;
  bool reported_unit_ = false;
  bool reported_rate_ = false;
};

}  // namespace fl
