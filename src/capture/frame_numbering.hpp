#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace fl {

/// Finds the gaps in a camera's frame numbers.
class FrameNumbering {
 public:
  /// The counter may wrap from `highest` to `lowest`, or may count on beyond `highest`.
  FrameNumbering(uint64_t lowest, uint64_t highest) : lowest_(lowest), highest_(highest) {}

  /// For a frame that arrived too damaged to trust its number. It fills part of the next gap.
  void pass_unnumbered() { ++unnumbered_; }

  /// The frames that never arrived, between the one before and this one.
  int64_t missed_before(uint64_t number) {
    const int64_t step = last_ ? step_to(number) : 1;
    last_ = number;
    return std::max<int64_t>(step - 1 - std::exchange(unnumbered_, 0), 0);
  }

 private:
  /// A jump too large to be lost frames means that the counter restarted, and counts as one step.
  int64_t step_to(uint64_t number) const {
    constexpr uint64_t max_gap = uint64_t{1} << 24;
    const uint64_t period = highest_ - lowest_ + 1;
    const bool wrapped = number < *last_ && *last_ <= highest_;
    const uint64_t step = number - *last_ + (wrapped ? period : 0);
    const bool plausible = step <= max_gap && (!wrapped || step <= period / 8);
    return plausible ? static_cast<int64_t>(step) : 1;
  }

  uint64_t lowest_;
  uint64_t highest_;
  std::optional<uint64_t> last_;
  int64_t unnumbered_ = 0;
};

}  // namespace fl
