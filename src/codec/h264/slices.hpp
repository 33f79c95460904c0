#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "codec/common/picture.hpp"
#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// Rows of macroblocks in the tallest picture.
inline constexpr int max_mb_height = longest_side / 16;

/// Where a picture's slices start. A slice is whole rows of macroblocks.
template <class Row>
struct BasicSliceMap {
  int max_slices;
  Row* first_rows;  ///< Of each slice, and one more. Past the last slice they are mb_height.
  Row* top_rows;    ///< For each row, the first row of its slice.

  template <std::same_as<const Row> Const>
  constexpr operator BasicSliceMap<Const>() const {
    return {max_slices, first_rows, top_rows};
  }
};

using SliceMap = BasicSliceMap<uint16_t>;
using ConstSliceMap = BasicSliceMap<const uint16_t>;

/// A macroblock's place, and which neighbours are available to it within its slice (6.4.8).
struct MbPosition {
  int x;
  int y;
  int index;  ///< mbAddr.
  int mb_width;
  bool has_left;
  bool has_top;
  bool has_top_right;

  constexpr MbPosition(const MbGrid& grid, const ConstSliceMap& slices, int mb_x, int mb_y)
      : x(mb_x),
        y(mb_y),
        index(grid.index(mb_x, mb_y)),
        mb_width(grid.mb_width),
        has_left(mb_x > 0),
        has_top(mb_y > slices.top_rows[mb_y]),
        has_top_right(has_top && mb_x + 1 < grid.mb_width) {}
  FL_CODE MbPosition(const MbGrid& grid, const ConstSliceMap& slices, int mb_index)
      : MbPosition(grid, slices, grid.x_of(mb_index), grid.y_of(mb_index)) {}

  constexpr int neighbour(int dx, int dy) const { return index + dy * mb_width + dx; }
};

/// The room for the data of so many slices, which have so many macroblocks in all. A macroblock may
/// take 400 bytes (A.3.1), and the rest is for errors in the estimate that keeps it to that.
constexpr size_t max_slice_bytes(int slices, int mbs) {
  return size_t{512} * mbs + size_t{256} * slices;
}

/// The macroblocks of a slice, and its part of the buffer that all slices are written to.
struct SliceExtent {
  int index;
  int first_mb;
  int end_mb;

  constexpr SliceExtent(const MbGrid& grid, const ConstSliceMap& slices, int slice)
      : index(slice),
        first_mb(slices.first_rows[slice] * grid.mb_width),
        end_mb(slices.first_rows[slice + 1] * grid.mb_width) {}

  /// True if the picture has fewer slices.
  constexpr bool empty() const { return first_mb >= end_mb; }
  constexpr size_t offset() const { return max_slice_bytes(index, first_mb); }
  constexpr int capacity() const { return static_cast<int>(max_slice_bytes(1, end_mb - first_mb)); }
};

/// What writing one slice's data came to.
struct SliceData {
  int first_mb;
  int rc_qp;
  int bytes;  ///< 0 if the picture has fewer slices.
  int bins;
  bool overflowed;
};

}  // namespace fl::h264
