#pragma once

#include <algorithm>

#include "codec/h264/macroblock.hpp"
#include "codec/h264/slices.hpp"

/// The motion vector predictor (mvp), from the neighbouring mvs, for one reference picture (8.4.1).
namespace fl::h264 {

/// A part of a macroblock with one mv, in units of 8 samples.
struct Partition {
  int x;
  int y;
  int width;
  int height;

  constexpr bool covers(int quadrant) const {
    return quadrant % 2 >= x && quadrant % 2 < x + width && quadrant / 2 >= y &&
           quadrant / 2 < y + height;
  }
  constexpr int first_quadrant() const { return 2 * y + x; }
};

constexpr int partitions_of(MbType type) {
  return type == MbType::p16x16 ? 1 : type == MbType::p8x8 ? 4 : 2;
}

constexpr Partition partition_of(MbType type, int index) {
  const int width = type == MbType::p16x16 || type == MbType::p16x8 ? 2 : 1;
  const int height = type == MbType::p16x16 || type == MbType::p8x16 ? 2 : 1;
  return {width == 1 ? index % 2 : 0, width == 1 ? index / 2 : index, width, height};
}

/// What a block's mvp takes from a neighbour.
struct alignas(8) MvNeighbour {
  /// Only the search tells a `bare` macroblock (see Macroblock::is_bare) from a `coded` one.
  enum Kind : int { absent, intra, coded, bare };

  Mv mv;  ///< 0 unless it is inter.
  Kind kind;

  constexpr bool is_inter() const { return kind >= coded; }
};

/// The neighbours A, B and C of a partition (8.4.1.3.2): left, above, and above to the right.
struct MvNeighbours {
  MvNeighbour a;
  MvNeighbour b;
  MvNeighbour c;

  /// D, above to the left, stands in for a C that is absent.
  FL_CODE MvNeighbours(MvNeighbour left, MvNeighbour above, MvNeighbour above_right, MvNeighbour d)
      : a(left), b(above), c(above_right.kind == MvNeighbour::absent ? d : above_right) {}

  /// 8.4.1.3.1.
  FL_CODE Mv mvp() const {
    const Mv only = a.is_inter() ? a.mv : b.is_inter() ? b.mv : c.mv;
    const Mv middle = median(a.mv, b.mv, c.mv);
    return a.is_inter() + b.is_inter() + c.is_inter() == 1 ? only : middle;
  }

  /// For a whole macroblock, the mv that P_Skip implies (8.4.1.1).
  FL_CODE Mv p_skip_mv() const {
    const auto forces_zero = [](MvNeighbour n) {
      return (n.kind != MvNeighbour::intra) & (n.mv == Mv{0, 0});
    };
    const Mv predicted = mvp();
    return forces_zero(a) + forces_zero(b) > 0 ? Mv{0, 0} : predicted;
  }
};

/// The mvs of the 8x8 blocks in and around a macroblock: x from -1 to 2, and y from -1 to 1.
class MvCache {
 public:
  static constexpr int cells = 12;

  /// Each of `cells` tasks loads one block. The macroblock's own start with its stored mvs.
  FL_CODE void fetch(const Macroblock* mbs, const MbPosition& at, int cell) {
    const int x = cell % 4 - 1;
    const int y = cell / 4 - 1;
    const bool available =
        x == 2 ? (y < 0) & at.has_top_right : ((x >= 0) | at.has_left) & ((y >= 0) | at.has_top);
    const Macroblock& mb = mbs[available ? at.neighbour(x >> 1, y >> 1) : at.index];
    const Mv mv = mb.mvs[(y & 1) * 2 + (x & 1)];
    const bool is_intra = mb.is_intra() & ((x < 0) | (y < 0));
    const bool is_inter = available & !is_intra;
    cells_[cell] = {is_inter ? mv : Mv{0, 0}, is_inter    ? MvNeighbour::coded
                                              : available ? MvNeighbour::intra
                                                          : MvNeighbour::absent};
  }

  FL_CODE Mv& mv_at(int x, int y) { return cells_[4 * y + x + 5].mv; }

  /// The partitions before this one must hold their mvs.
  FL_CODE MvNeighbours around(Partition part = partition_of(MbType::p16x16, 0)) const {
    return {cell(part.x - 1, part.y), cell(part.x, part.y - 1),
            cell(part.x + part.width, part.y - 1), cell(part.x - 1, part.y - 1)};
  }

  /// 8.4.1.3.
  FL_CODE Mv mvp(Partition part) const {
    const MvNeighbours near = around(part);
    const MvNeighbour directional =
        part.width == 2 ? (part.y == 0 ? near.b : near.a) : (part.x == 0 ? near.a : near.c);
    return part.width != part.height && directional.is_inter() ? directional.mv : near.mvp();
  }

 private:
  FL_CODE MvNeighbour cell(int x, int y) const { return cells_[4 * y + x + 5]; }

  MvNeighbour cells_[cells];
};

}  // namespace fl::h264
