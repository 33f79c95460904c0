#pragma once

#include "codec/h264/analysis/mv_trials.hpp"
#include "codec/h264/costs.hpp"

namespace fl::h264 {

/// MotionSearch::square. A warp tries the eight mvs of a square in one step, and shrinks the square
/// from two samples to a quarter.
class SquareSearch {
 public:
  static constexpr int ways = 8;

  /// `seed(i)` gives `ways` mvs of whole samples to start from. `previous_mv` stands in for the
  /// mvp.
  template <class Seeds>
  FL_CODE Mv find(const MeTarget& target, const Costs& costs, Mv previous_mv, Seeds seed) {
    const MvRange range = target.range();
    Mv best{0, 0};
    int best_cost = impossible;
    // Returns whether one of them is better than the best so far.
    const auto keep_best = [&]<bool Qpel>(auto mv_of) {
      Warp::each(4 * ways, [&](int i) {
        const Mv mv = range.clamped(mv_of(i / 4));
        const LumaMc luma = target.prediction(i % 4 * 4, 0, mv);
        if (i % 4 == 0) mvs_[i / 4] = mv;
        costs_[i / 4][i % 4] = column_sad<Qpel>(target.source, i % 4 * 4, luma);
      });
      const Warp::Best trial = Warp::best(ways, [&](int i) {
        return costs_[i][0] + costs_[i][1] + costs_[i][2] + costs_[i][3] +
               costs.of_bits(mv_bits(mvs_[i], previous_mv)) / 2;
      });
      if (trial.cost >= best_cost) return false;
      best_cost = trial.cost;
      best = mvs_[trial.index];
      return true;
    };

    keep_best.template operator()<false>(seed);
    int repeats = 2;
    FL_NO_UNROLL
    for (int distance = 2 * fpel; distance > qpel;) {
      const bool moved =
          keep_best.template operator()<false>([&](int i) { return step_from(best, i, distance); });
      // The widest step is repeated while it helps, as the seeds may be several samples off.
      if (!moved || distance < 2 * fpel || repeats-- == 0) distance /= 2;
    }
    keep_best.template operator()<true>([&](int i) { return step_from(best, i, qpel); });
    return best;
  }

 private:
  /// The SAD of a column four samples wide, from every other row, which ranks mvs nearly as well.
  template <bool Qpel>
  static FL_CODE int column_sad(const MbSamples& source, int left, const LumaMc& luma) {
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
