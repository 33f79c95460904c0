#pragma once

#include "codec/hevc/costs.hpp"

namespace fl::hevc {

/// MaxNumMergeCand.
inline constexpr int merge_candidates = 4;

/// How a CU's mv is sent.
struct MvSyntax {
  bool merged;
  int candidate;  ///< merge_idx, or else mvp_l0_flag.
  Mv mvd;
  int bits;  ///< Of the three.
};

/// The merge candidates (8.5.3.2.2) and the mv predictors (8.5.3.2.6) of a CU. There is one
/// reference picture, the one before, so no mv is scaled and a candidate is only an mv.
class MvCandidates {
 public:
  /// `motion_at(x, y)` gives the mv of an earlier CU, or no_mv() for an intra one.
  template <class MotionAt>
  FL_CODE MvCandidates(const Grid& grid, Node cu, MotionAt motion_at,
                       const Collocated<const Mv>& collocated) {
    const int right = cu.x + cu.size();
    const int bottom = cu.y + cu.size();
    const auto at = [&](int x, int y) {
      return grid.is_available(x, y, cu) ? motion_at(x, y) : no_mv();
    };
    const Mv a0 = at(cu.x - 1, bottom);
    const Mv a1 = at(cu.x - 1, bottom - 1);
    const Mv b0 = at(right, cu.y - 1);
    const Mv b1 = at(right - 1, cu.y - 1);
    const Mv b2 = at(cu.x - 1, cu.y - 1);
    const bool has_corner = grid.holds(right, bottom) && bottom >> log2_ctb == cu.y >> log2_ctb;
    const Mv col = first_of(has_corner ? collocated.at(right, bottom) : no_mv(),
                            collocated.at(cu.x + cu.size() / 2, cu.y + cu.size() / 2));

    const Mv b = first_of(b0, first_of(b1, b2));
    const Mv spatial = first_of(first_of(a0, a1), b);
    mvps_[0] = first_of(spatial, first_of(col, {0, 0}));
    mvps_[1] = spatial == no_mv() ? Mv(0, 0) : first_of(unless(b, spatial), first_of(col, {0, 0}));

    merges_[0] = a1;
    merges_[1] = unless(b1, a1);
    merges_[2] = unless(b0, b1);
    merges_[3] = unless(a0, a1);
    bool has_four = true;
    FL_UNROLL
    for (int i = 0; i < 4; ++i) has_four &= merges_[i] != no_mv();
    merges_[4] = has_four ? no_mv() : unless(unless(b2, a1), b1);
    merges_[5] = col;
    merges_[6] = {0, 0};
  }

  /// The cheapest way to send an mv.
  FL_CODE MvSyntax syntax_of(Mv mv) const {
    int index = 0;
    FL_UNROLL
    for (const Mv merge : merges_) {
      if (merge == mv && index < merge_candidates)
        return {true, index, {0, 0}, tenths_of_a_bit(index == 0 ? 6 : 15 + 10 * index)};
      index += merge == no_mv() ? 0 : 1;
    }
    const int flag = mvd_bits(mv, mvps_[1]) < mvd_bits(mv, mvps_[0]) ? 1 : 0;
    const Mv mvp = flag == 0 ? mvps_[0] : mvps_[1];
    return {false, flag, {mv.x() - mvp.x(), mv.y() - mvp.y()}, whole_bit + mvd_bits(mv, mvp)};
  }

 private:
  static constexpr Mv first_of(Mv a, Mv b) { return a == no_mv() ? b : a; }
  static constexpr Mv unless(Mv mv, Mv same) { return mv == same ? no_mv() : mv; }

  Mv merges_[7];  ///< With gaps.
  Mv mvps_[2];
};

}  // namespace fl::hevc
