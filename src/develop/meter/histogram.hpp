#pragma once

#include <array>
#include <cmath>

#include "compute/real.hpp"
#include "compute/team.hpp"
#include "develop/stages.hpp"

namespace fl {

using compute::quotient;

/// Counts values from 0 to 1. The bins are even in the square root, so they are finest near 0.
class Histogram {
 public:
  static constexpr int size = 256;

  FL_CODE void clear(int bin) { bins_[bin] = 0; }

  /// Several tasks may call it at once.
  FL_CODE void add(float value) {
    const int bin = std::min(static_cast<int>(std::sqrt(saturate(value)) * size), size - 1);
    compute::atomic_add(bins_[bin], 1);
  }

  /// Makes the counts cumulative, which the queries below need. The whole team calls it.
  template <class Team>
  FL_CODE void accumulate() {
    Team::prefix_sum(bins_);
  }

  /// The value with `count` of the counted values below it, interpolated within its bin.
  FL_CODE float above_lowest(float count) const {
    return squared(search(count, [&](int n) { return in_lowest(n); }));
  }

  /// The value with `count` of them above it.
  FL_CODE float below_highest(float count) const {
    return squared(1 - search(count, [&](int n) { return in_lowest(size) - in_lowest(size - n); }));
  }

  /// How many of the counted values are above this one.
  FL_CODE float count_above(float value) const {
    const float place = std::sqrt(saturate(value)) * size;
    const int n = std::min(static_cast<int>(place), size - 1);
    return in_lowest(size) - in_lowest(n) - (place - n) * (in_lowest(n + 1) - in_lowest(n));
  }

 private:
  static FL_CODE float squared(float value) { return value * value; }

  /// How many values the lowest `n` bins hold.
  FL_CODE int in_lowest(int n) const { return n > 0 ? bins_[n - 1] : 0; }

  /// A binary search for the fraction of the bins that holds `count` values, given that the first
  /// n bins hold `in_first(n)`.
  template <class InFirst>
  static FL_CODE float search(float count, InFirst in_first) {
    int n = 0;
    for (int step = size / 2; step > 0; step /= 2) n += in_first(n + step) < count ? step : 0;
    return (n + quotient(count - in_first(n), in_first(n + 1) - in_first(n))) / size;
  }

  std::array<int, size> bins_;
};

}  // namespace fl
