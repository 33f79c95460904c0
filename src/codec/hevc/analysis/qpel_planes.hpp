#pragma once

#include <concepts>

#include "codec/hevc/reconstruction/inter_prediction.hpp"

namespace fl::hevc {

/// The reference's luma at each of the 16 quarter-sample phases, rounded to 8 bits. With these,
/// trying an mv takes no filter, and four samples an instruction.
template <class Byte>
struct BasicQpelPlanes {
  /// A cell that lies this far out sees only the repeated edge, as do all beyond it.
  static constexpr int padding = 16;

  BasicPlaneView<Byte> first;
  int plane_bytes;

  template <std::same_as<const Byte> Const>
  constexpr operator BasicQpelPlanes<Const>() const {
    return {first, plane_bytes};
  }

  static BasicQpelPlanes take(Arena& arena, const Grid& grid) {
    const PlaneView planes = take_plane(arena, grid.width, grid.height, padding, 16);
    return {planes, planes.pitch * (grid.height + 2 * padding)};
  }

  constexpr Byte* at(int x, int y, int x_frac, int y_frac) const {
    return first.at(x, y) + (4 * y_frac + x_frac) * plane_bytes;
  }

  /// A cell's prediction, as a function of the row and of its half.
  FL_CODE auto prediction(const Grid& grid, Node cell, Mv mv) const {
    const Byte* const corner = at(
        clamp(cell.x + (mv.x() >> 2), -padding, grid.width + padding - 8),
        clamp(cell.y + (mv.y() >> 2), -padding, grid.height + padding - 8), mv.x() & 3, mv.y() & 3);
    return [corner, words = first.pitch / 4](int y, int half) {
      return load_four(corner, y * words + half);
    };
  }
};

using QpelPlanes = BasicQpelPlanes<uint8_t>;
using ConstQpelPlanes = BasicQpelPlanes<const uint8_t>;

/// An item is a cell of four planes.
struct InterpolateQpel {
  struct Args {
    Grid grid;
    ConstSamplePlane luma;
    QpelPlanes planes;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return 4 * padded(args.grid).count(log2_cell); }

  static FL_CODE void run(const Args& args, int item) {
    const Grid& grid = args.grid;
    const int cells = padded(grid).across(log2_cell);
    const int x_frac = item / cells % 4;
    const Point at{item % cells * 8 - QpelPlanes::padding,
                   item / cells / 4 * 8 - QpelPlanes::padding};
    const FilteredRows<8, 8> rows(args.luma, {grid.width - 1, grid.height - 1}, grid.depth, at,
                                  luma_taps[x_frac]);
    FL_UNROLL
    for (int i = 0; i < 32; ++i) {
      int row[8];
      rows.finish(i / 4, luma_taps[i % 4], 8, row);
      uint8_t* const out = args.planes.at(at.x, at.y + i / 4, x_frac, i % 4);
      store_aligned(out, clip_four([&](int x) { return row[x]; }));
      store_aligned(out + 4, clip_four([&](int x) { return row[4 + x]; }));
    }
  }

 private:
  static constexpr Grid padded(const Grid& grid) {
    return {grid.width + 2 * QpelPlanes::padding, grid.height + 2 * QpelPlanes::padding,
            grid.depth};
  }
};

}  // namespace fl::hevc
