#pragma once

#include "codec/h264/costs.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"
#include "compute/team.hpp"

namespace fl::h264 {

/// The mvs around a macroblock, one for each neighbour, as far as they bear on the bits that its
/// own mv costs: to itself, and to the three *dependants* whose mvps it is part of. It is for a
/// warp.
class MvField {
 public:
  static constexpr int members = 4;
  static constexpr int candidates = 7;

  using Cell = MvNeighbour;
  static constexpr Cell intra() { return {{0, 0}, Cell::intra}; }
  static constexpr Cell bare(Mv mv) { return {mv, Cell::bare}; }

  /// It leaves out the two that are in the same phase of a sweep.
  FL_CODE void load(const Macroblock* mbs, const MbGrid& grid, const ConstSliceMap& slices,
                    const MbPosition& at) {
    Warp::each(3 * pitch, [&](int i) {
      const int dx = i % pitch - 2;
      const int dy = i / pitch - 1;
      const int x = at.x + dx;
      const int y = at.y + dy;
      const bool inside = (x >= 0) & (x < grid.mb_width) & (y >= 0) & (y < grid.mb_height) &
                          ((dy != 0) | (absolute(dx) != 2));
      // All the loads start at once, as none waits for another's result.
      const Macroblock& mb = mbs[inside ? grid.index(x, y) : at.index];
      const int nearest_quadrant = dy < 0 ? 2 : dx < 0 ? 1 : 0;
      const Cell inter{mb.mvs[nearest_quadrant], mb.is_bare() ? Cell::bare : Cell::coded};
      const bool is_intra = mb.is_intra();
      const bool in_slice = slices.top_rows[inside ? y : at.y] == slices.top_rows[at.y];
      cells_[i] = !(inside & in_slice) ? Cell{{0, 0}, Cell::absent} : is_intra ? intra() : inter;
    });
  }

  FL_CODE Cell own() const { return cells_[centre]; }

  /// The mvs that might save bits: that of P_Skip, the mvp, and those of five neighbours.
  FL_CODE Mv candidate(int i) const {
    using Places = ImmediateTable<4, centre, centre, left, above, right, below, below_left>;
    const MvNeighbours neighbours = around(centre, own());
    const Mv predicted = i == 0 ? neighbours.p_skip_mv() : neighbours.mvp();
    const Mv near = cells_[Places::at(i)].mv;
    return i < 2 ? predicted : near;
  }

  /// Of the macroblock itself (member 0) or of a dependant, if the macroblock were `own`.
  FL_CODE int bits_of(int member, Cell own) const {
    constexpr int unskipped_bits = 3 * one_bit;  // For mb_skip_flag, mb_type and the cbp.
    const int place = ImmediateTable<4, centre, right, below, below_left>::at(member);
    const Cell cell = member == 0 ? own : cells_[place];
    const MvNeighbours neighbours = around(place, own);
    const bool is_bare = cell.kind == Cell::bare;
    const bool follows = cell.mv == neighbours.p_skip_mv();
    const bool has_mvd = cell.is_inter() && !(is_bare && follows);
    return has_mvd * (mv_bits(cell.mv, neighbours.mvp()) + is_bare * unskipped_bits);
  }

 private:
  static constexpr int pitch = 5;
  enum Place { above = 2, left = 6, centre, right, below_left = 11, below };

  FL_CODE MvNeighbours around(int place, Cell own) const {
    const auto cell = [&](int i) {
      const Cell stored = cells_[i];
      return i == centre ? own : stored;
    };
    return {cell(place - 1), cell(place - pitch), cell(place - pitch + 1), cell(place - pitch - 1)};
  }

  Cell cells_[3 * pitch];
};

}  // namespace fl::h264
