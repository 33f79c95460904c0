#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"
#include "format/image.hpp"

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

/// Where a CU's candidates come from, which does not depend on this picture's mvs.
struct MvSources {
  static constexpr int spatial = 5;

  int available;  ///< A bit for each spatial one.
  Mv collocated;

  /// A0, A1, B0, B1 and B2 (Figure 8-3).
  static constexpr Point place(Node cu, int i) {
    return {i == 2   ? cu.x + cu.size()
            : i == 3 ? cu.x + cu.size() - 1
                     : cu.x - 1,
            i < 2 ? cu.y + cu.size() - i : cu.y - 1};
  }

  static FL_CODE MvSources of(const Grid& grid, Node cu, const Collocated<const Mv>& before) {
    const int right = cu.x + cu.size();
    const int bottom = cu.y + cu.size();
    const bool has_corner = grid.holds(right, bottom) && bottom >> log2_ctb == cu.y >> log2_ctb;
    const Mv corner = has_corner ? before.at(right, bottom) : no_mv();
    const Mv centre = before.at(cu.x + cu.size() / 2, cu.y + cu.size() / 2);
    MvSources found{0, corner == no_mv() ? centre : corner};
    FL_UNROLL
    for (int i = 0; i < spatial; ++i)
      found.available |= grid.is_available(place(cu, i).x, place(cu, i).y, cu) ? 1 << i : 0;
    return found;
  }
};

/// The merge candidates (8.5.3.2.2) and the mv predictors (8.5.3.2.6) of a CU. There is one
/// reference picture, the one before, so no mv is scaled and a candidate is only an mv.
class MvCandidates {
 public:
  /// `motion_at(point)` gives the mv of an earlier CU, or no_mv() for an intra one.
  template <class MotionAt>
  FL_CODE MvCandidates(Node cu, MvSources sources, MotionAt motion_at) {
    const auto at = [&](int i) {
      return (sources.available >> i & 1) != 0 ? motion_at(MvSources::place(cu, i)) : no_mv();
    };
    const Mv a0 = at(0);
    const Mv a1 = at(1);
    const Mv b0 = at(2);
    const Mv b1 = at(3);
    const Mv b2 = at(4);
    const Mv col = sources.collocated;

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
    int match = merge_candidates;
    FL_UNROLL
    for (const Mv merge : merges_) {
      match = merge == mv ? std::min(match, index) : match;
      index += merge == no_mv() ? 0 : 1;
    }
    const int bits[] = {mvd_bits(mv, mvps_[0]), mvd_bits(mv, mvps_[1])};
    const int flag = bits[1] < bits[0] ? 1 : 0;
    const Mv mvp = flag == 0 ? mvps_[0] : mvps_[1];
    if (match < merge_candidates)
      return {true,
              match,
              {0, 0},
              match == 0 ? tenths_of_a_bit(6) : tenths_of_a_bit(15) + match * whole_bit};
    return {
        false, flag, {mv.x() - mvp.x(), mv.y() - mvp.y()}, whole_bit + std::min(bits[0], bits[1])};
  }

 private:
  static constexpr Mv first_of(Mv a, Mv b) { return a == no_mv() ? b : a; }
  static constexpr Mv unless(Mv mv, Mv same) { return mv == same ? no_mv() : mv; }

  Mv merges_[7];  ///< With gaps.
  Mv mvps_[2];
};

}  // namespace fl::hevc
