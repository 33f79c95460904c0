#pragma once

#include "codec/common/picture.hpp"
#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// An mv is cheap to code only if it is near its mvp, which comes from the neighbours that a serial
/// encoder has already coded. Here a *sweep* goes over the picture in four phases. Each takes every
/// fourth macroblock, shifted by two from row to row, so that none is a neighbour of another, and
/// most find their left and upper neighbours settled by an earlier phase.
struct SweepPhase {
  static constexpr int count = 4;

  int number;

  static constexpr int per_row(const MbGrid& grid) { return (grid.mb_width + count - 1) / count; }
  static constexpr int items(const MbGrid& grid) { return per_row(grid) * grid.mb_height; }

  static constexpr int mb_y(const MbGrid& grid, int item) { return item / per_row(grid); }

  /// The last of a row may lie beyond the picture.
  constexpr int mb_x(const MbGrid& grid, int item) const {
    return item % per_row(grid) * count + ((number - 2 * mb_y(grid, item)) & (count - 1));
  }
};

/// With seven, an H100 holds a whole phase over three megapixels at once.
inline constexpr int sweep_blocks_per_sm = 7;

}  // namespace fl::h264
