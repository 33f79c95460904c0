#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "format/frame_rate.hpp"

namespace fl {

/// Finds the rate that frames have from their times, in constant memory. Jitter averages out, and
/// pauses and dropped frames do not count.
class RateMeter {
 public:
  explicit RateMeter(FrameRate nominal) : nominal_(nominal) {}

  /// In nanoseconds.
  void add(int64_t time);

  /// The nominal rate if the times agree with it. Otherwise the measured rate, rounded to a whole
  /// or an NTSC rate if that is within the error.
  FrameRate rate() const;

  int64_t steps() const { return steps_; }

  /// Whether there have been steps, and each was the nominal period.
  bool is_exact() const { return steps_ > 0 && all_exact_; }

 private:
  /// Steps from one frame to the next.
  struct Steps {
    int64_t count = 0;
    int64_t sum = 0;
    int64_t shortest = INT64_MAX;
    int64_t longest = 0;

    void operator+=(const Steps& more);
    double mean() const { return static_cast<double>(sum) / static_cast<double>(count); }
  };

  double percentile(double share) const;
  Steps between(double shortest, double longest) const;
  Steps usual_steps() const;

  FrameRate nominal_;
  std::array<Steps, 256> histogram_{};  ///< Eight buckets an octave, from a microsecond up.
  std::optional<int64_t> last_time_;
  int64_t steps_ = 0;
  bool all_exact_ = true;
};

}  // namespace fl
