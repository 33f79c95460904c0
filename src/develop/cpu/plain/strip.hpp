#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace fl::cpu {

/// No vector has more 16-bit lanes. Buffers have this much slack, so loops need no scalar tail.
inline constexpr int max_lanes = 32;

/// A strip's samples are fixed point with this many bits of fraction, which holds every demosaicing
/// filter's result exactly.
inline constexpr int fraction_bits = 4;
inline constexpr int16_t white = 255 << fraction_bits;

/// Two rows of RGB on their way from a reader to a writer, small enough to stay in the L1 cache.
///
/// Even and odd columns are kept apart, so that lane i of any vector belongs to 2x2 cell i. Neither
/// demosaicing nor chroma subsampling then needs a shuffle or a mask.
struct Strip {
  static constexpr int cells = 256;
  static constexpr int pixels = 2 * cells;

  /// The samples of one channel. The element before the first is the cell to the left.
  int16_t* channel(int row, int parity, int c) {
    return samples[row][parity][c].data() + max_lanes;
  }

  using Channel = std::array<int16_t, max_lanes + cells>;
  alignas(64) std::array<std::array<std::array<Channel, 3>, 2>, 2> samples{};
};

/// The part of the image that a strip holds.
struct Span {
  int x;
  int y;
  int width;
  int rows;  ///< 2, or 1 at the bottom of an image of odd height.

  int cells() const { return (width + 1) / 2; }
};

/// A factor within (-1, 1) for MulFixedPoint15.
inline int16_t to_q15(double factor) {
  return static_cast<int16_t>(std::lround(factor * 32768));
}

}  // namespace fl::cpu
