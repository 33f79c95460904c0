#pragma once

#include "codec/h264/analysis/mv_trials.hpp"

namespace fl::h264 {

/// The fast preset's motion search. A warp tries eight vectors in one step, by their absolute
/// differences, and closes in from two samples to a quarter.
class SquareSearch {
 public:
  static constexpr int ways = 8;

  /// `seed(i)` gives `ways` vectors of whole samples to start from.
  template <class Seeds>
  FL_CODE Mv find(const Job& job, int x, int y, const MbSamples& source, const Costs& costs,
                  Mv previous_mv, Seeds seed) {
    const MvRange range(job, x, y);
    Mv best{0, 0};
    int least = impossible;
    // Returns whether one of them is better than the best so far.
    const auto keep_best = [&]<bool Qpel>(auto mv_of) {
      Warp::each(4 * ways, [&](int i) {
        const Mv mv = range.clamped(mv_of(i / 4));
        const LumaMc luma(job, 16 * x + i % 4 * 4, 16 * y, mv);
        if (i % 4 == 0) mvs_[i / 4] = mv;
        costs_[i / 4][i % 4] = compare_column<Qpel>(source, i % 4 * 4, luma);
      });
      const Warp::Best trial = Warp::best(ways, [&](int i) {
        return costs_[i][0] + costs_[i][1] + costs_[i][2] + costs_[i][3] +
               costs.of_bits(mv_bits(mvs_[i], previous_mv)) / 2;
      });
      if (trial.cost >= least) return false;
      least = trial.cost;
      best = mvs_[trial.index];
      return true;
    };

    keep_best.template operator()<false>(seed);
    int repeats = 2;
    FL_NO_UNROLL
    for (int distance = 8; distance > 1;) {
      const bool moved =
          keep_best.template operator()<false>([&](int i) { return step_from(best, i, distance); });
      // The seeds may be further off than the steps add up to.
      if (!moved || distance < 8 || repeats-- == 0) distance /= 2;
    }
    keep_best.template operator()<true>([&](int i) { return step_from(best, i, 1); });
    return best;
  }

 private:
  /// Four samples wide. Every other row tells nearly as much as all do.
  template <bool Qpel>
  static FL_CODE int compare_column(const MbSamples& source, int left, const LumaMc& luma) {
    int sum = 0;
    FL_UNROLL
    for (int row = 0; row < 16; row += 2) {
      sum = sad4(load_aligned(&source.at[row][left]), Qpel ? luma(row) : luma.hpel_row(row), sum);
    }
    return 2 * sum;
  }

  Mv mvs_[ways];
  alignas(16) int costs_[ways][4];
};

}  // namespace fl::h264
