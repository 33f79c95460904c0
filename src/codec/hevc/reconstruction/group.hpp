#pragma once

#include "codec/hevc/cell.hpp"
#include "format/image.hpp"

namespace fl::hevc {

/// scanIdx (7.4.9.11).
enum class Scan : uint8_t { diagonal, horizontal, vertical };

/// The up-right diagonal scan (6.5.3) of squares of 1x1 to 8x8, there and back.
struct DiagonalScans {
  uint8_t place[4][64];  ///< 8 y + x.
  uint8_t index[4][64];

  constexpr DiagonalScans() : place{}, index{} {
    for (int log2 = 0; log2 < 4; ++log2) {
      const int side = 1 << log2;
      for (int sum = 0, i = 0; sum < 2 * side; ++sum) {
        for (int x = 0, y = sum; y >= 0; ++x, --y) {
          if (x >= side || y >= side) continue;
          index[log2][8 * y + x] = static_cast<uint8_t>(i);
          place[log2][i++] = static_cast<uint8_t>(8 * y + x);
        }
      }
    }
  }
};

FL_TABLE DiagonalScans diagonal_scans;

/// The same for the coefficients of a group, as constants where `n` is one.
constexpr Point diagonal_coefficient(int n) {
  const int place = ImmediateTable<4, 0, 4, 1, 8, 5, 2, 12, 9, 6, 3, 13, 10, 7, 14, 11, 15>::at(n);
  return {place % 4, place / 4};
}

FL_CODE Point point_in(Scan scan, int log2_side, int index) {
  const int place = diagonal_scans.place[log2_side][index];
  const int along = index & ((1 << log2_side) - 1);
  const int line = index >> log2_side;
  return scan == Scan::diagonal     ? Point{place & 7, place >> 3}
         : scan == Scan::horizontal ? Point{along, line}
                                    : Point{line, along};
}

FL_CODE int index_in(Scan scan, int log2_side, Point at) {
  return scan == Scan::diagonal     ? diagonal_scans.index[log2_side][8 * at.y + at.x]
         : scan == Scan::horizontal ? (at.y << log2_side) + at.x
                                    : (at.x << log2_side) + at.y;
}

/// A cell has four groups of luma, one of Cb and one of Cr.
inline constexpr int slots_in_cell = 6;
inline constexpr int slots_in_tree = slots_in_cell * cells_in_tree;

/// 4x4 samples of a transform block (TB), and the coefficients at the same place: what the standard
/// calls a sub-block. One thread takes each through prediction, transform and quantisation.
///
/// The groups of a tree lie in *slots*, in the order in which they are written: TU by TU, then
/// plane by plane, and then against the scan.
struct Group {
  int slot;
  int first_cell;  ///< Of the TU, within the tree.
  int plane;
  int log2;        ///< Of the TB.
  int first_slot;  ///< Of the TB.
  Scan scan;
  Point at;  ///< In groups, within the TB.

  FL_CODE Group(int own_slot, int log2_tu, int intra_mode = intra_dc) : slot(own_slot) {
    const int cells = Node{0, 0, log2_tu}.cells();
    first_cell = slot / slots_in_cell & -cells;
    const int within = slot - slots_in_cell * first_cell;
    plane = within < 4 * cells ? 0 : within < 5 * cells ? 1 : 2;
    log2 = log2_tu - subsampling(plane);
    first_slot = slots_in_cell * first_cell + (plane == 0 ? 0 : (3 + plane) * cells);
    const auto is_near = [&](int mode) { return log2_tu == 3 && absolute(intra_mode - mode) <= 4; };
    scan = is_near(intra_horizontal) ? Scan::vertical
           : is_near(intra_vertical) ? Scan::horizontal
                                     : Scan::diagonal;
    at = point_in(scan, log2 - 2, index());
  }

  constexpr int end_slot() const { return first_slot + (1 << 2 * (log2 - 2)); }

  /// In the scan of the TB.
  constexpr int index() const { return end_slot() - 1 - slot; }

  /// Of one of its coefficients, by its index in the scan.
  FL_CODE Point coefficient(int n) const { return point_in(scan, 2, n); }

  /// prevCsbf (9.3.4.2.5): 1 if the group to the right is coded, plus 2 if the one below is.
  template <class IsCoded>
  FL_CODE int neighbours(IsCoded is_coded) const {
    const auto coded = [&](Point other) {
      return (other.x | other.y) >> (log2 - 2) == 0 &&
             is_coded(end_slot() - 1 - index_in(scan, log2 - 2, other));
    };
    return (coded({at.x + 1, at.y}) ? 1 : 0) + (coded({at.x, at.y + 1}) ? 2 : 0);
  }

  /// Where its TB starts, in the samples of its plane.
  constexpr Point block_in(Node tree) const {
    const Node cell = tree.cell(first_cell);
    return {cell.x >> subsampling(plane), cell.y >> subsampling(plane)};
  }

  constexpr Point samples_in(Node tree) const {
    return {block_in(tree).x + 4 * at.x, block_in(tree).y + 4 * at.y};
  }
};

/// The quantised coefficients of a tree. The slots of a PCM CU hold its samples instead.
struct TreeLevels {
  /// What the contexts of later groups depend on. The levels of an `empty` group mean nothing.
  enum Peak : uint8_t { empty, ones, greater };

  alignas(16) int16_t levels[slots_in_tree][16];  ///< In the order of the scan.
  Peak peaks[slots_in_tree];
};

}  // namespace fl::hevc
