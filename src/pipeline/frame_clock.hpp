#pragma once

#include <cstdint>
#include <optional>

#include "format/frame_rate.hpp"

namespace fl {

/// Turns capture timestamps, which may be missing, into times from the start of a recording.
class FrameClock {
 public:
  explicit FrameClock(FrameRate rate) : rate_(rate) {}

  /// The next frame's time in nanoseconds. Throws, and does not advance, unless that increases.
  int64_t advance(int64_t timestamp);

 private:
  FrameRate rate_;
  /// The latest timestamp and its time. Frames without one are counted from there.
  std::optional<int64_t> anchor_timestamp_;
  int64_t anchor_time_ = 0;
  int64_t frames_since_anchor_ = 0;
};

}  // namespace fl
