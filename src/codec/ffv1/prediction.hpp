#pragma once

#include "codec/ffv1/namespace.hpp"

namespace fl::ffv1 {

/// Each of three gradients is falling, level or rising, and opposites share a context. A slice has
/// too few samples to learn more, and these fit in a multiprocessor's shared memory.
inline constexpr int context_count = 14;

/// A sample's neighbours (3.2).
struct Neighbours {
  int l;
  int tl;
  int t;
  int tr;
};

/// The sample difference of 3.8, which wraps at `bits`.
FL_CODE int difference_of(int sample, Neighbours near, int bits) {
  const int median =
      clamp(near.l + near.t - near.tl, std::min(near.l, near.t), std::max(near.l, near.t));
  return static_cast<int>(static_cast<uint32_t>(sample - median) << (32 - bits)) >> (32 - bits);
}

/// The context of 3.5, which is negative if the difference is coded with the other sign. A gradient
/// counts by its low byte alone, and is level if that is below `threshold`.
FL_CODE int context_of(Neighbours near, int threshold) {
  const auto quantised = [&](int gradient) {
    const auto low = static_cast<int8_t>(gradient);
    return static_cast<int>(low >= threshold) - static_cast<int>(low <= -threshold);
  };
  return quantised(near.l - near.tl) + 3 * quantised(near.tl - near.t) +
         9 * quantised(near.t - near.tr);
}

/// About the number of bits that a difference has. Unlike a mean of the differences themselves, a
/// mean of this is not led by a few edges.
FL_CODE int activity_of(int difference) {
  return difference == 0 ? 0 : 1 + log2_of(absolute(difference));
}

}  // namespace fl::ffv1
