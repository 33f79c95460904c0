#pragma once

#include "codec/h264/analysis/mv_trials.hpp"

namespace fl::h264 {

/// The fast preset's motion search. A warp tries eight vectors in one step, by their absolute
/// differences, and closes in from two samples to a quarter.
class QuickSearch {
 public:
  static constexpr int ways = 8;

  /// `seed(i)` gives `ways` vectors of whole samples to start from.
  template <class Seeds>
  FL_CODE Vector find(const Job& job, int x, int y, const Tile& source, const Costs& costs,
                      Vector expected, Seeds seed) {
    const Reach reach(job, x, y);
    Vector best{0, 0};
    int least = impossible;
    // Returns whether one of them is better than the best so far.
    const auto keep_best = [&]<bool Blended>(auto vector_of) {
      Warp::each(4 * ways, [&](int i) {
        const Vector vector = reach.nearest(vector_of(i / 4));
        const MovedLuma luma(job, 16 * x + i % 4 * 4, 16 * y, vector);
        if (i % 4 == 0) vectors_[i / 4] = vector;
        costs_[i / 4][i % 4] = compare_column<Blended>(source, i % 4 * 4, luma);
      });
      const Warp::Best trial = Warp::best(ways, [&](int i) {
        return costs_[i][0] + costs_[i][1] + costs_[i][2] + costs_[i][3] +
               costs.of_bits(vector_bits(vectors_[i], expected)) / 2;
      });
      if (trial.cost >= least) return false;
      least = trial.cost;
      best = vectors_[trial.index];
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
  template <bool Blended>
  static FL_CODE int compare_column(const Tile& source, int left, const MovedLuma& luma) {
    int sum = 0;
    FL_UNROLL
    for (int row = 0; row < 16; row += 2) {
      sum =
          sad4(load_aligned(&source.at[row][left]), Blended ? luma(row) : luma.unblended(row), sum);
    }
    return 2 * sum;
  }

  Vector vectors_[ways];
  alignas(16) int costs_[ways][4];
};

}  // namespace fl::h264
