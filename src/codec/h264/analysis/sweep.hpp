#pragma once

#include "codec/common/picture.hpp"
#include "codec/h264/slices.hpp"

namespace fl::h264 {

/// An mv is cheap to code only if it is near its mvp, which comes from the neighbours that a serial
/// encoder has already coded. Here a *sweep* goes over the picture in four phases, one for each
/// corner of a 2x2 pattern of macroblocks. No two of a phase have a part in the same mvp.
struct SweepPhase {
  static constexpr int count = 4;
  int number;

  static constexpr int per_row(const MbGrid& grid) { return (grid.mb_width + 1) >> 1; }
  static constexpr int items(const MbGrid& grid) {
    return per_row(grid) * ((grid.mb_height + 1) / 2);
  }

  /// Runs `task(position)`, unless the item lies beyond the picture.
  template <class Task>
  FL_CODE void visit(const MbGrid& grid, const ConstSliceMap& slices, int item, Task task) const {
    const int row = small_quotient(item, per_row(grid));
    const int mb_x = 2 * (item - row * per_row(grid)) + (number & 1);
    const int mb_y = 2 * row + (number >> 1);
    if (mb_x < grid.mb_width && mb_y < grid.mb_height) task(MbPosition(grid, slices, mb_x, mb_y));
  }
};

/// With seven, an H100 holds a whole phase over three megapixels at once.
inline constexpr int sweep_blocks_per_sm = 7;

}  // namespace fl::h264
