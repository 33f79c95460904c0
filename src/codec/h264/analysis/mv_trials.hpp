#pragma once

#include "codec/h264/reconstruction/inter_prediction.hpp"

namespace fl::h264 {

/// The eight neighbours of a point, the four nearest first.
FL_CODE Mv step_from(Mv centre, int direction, int distance) {
  constexpr uint32_t xs = 0x2020'1120;
  constexpr uint32_t ys = 0x2200'2011;
  return make_mv(centre.x + (static_cast<int>(xs >> 4 * direction & 3) - 1) * distance,
                 centre.y + (static_cast<int>(ys >> 4 * direction & 3) - 1) * distance);
}

/// The vectors that stay within the reference's margin and the level's limits.
struct MvRange {
  Mv lowest;
  Mv highest;

  FL_CODE MvRange(const Job& job, int x, int y) {
    constexpr int beyond = padding - 8;
    const auto limited = [](int distance, int range) {
      return 4 * std::min(distance + beyond, range - 1);
    };
    lowest = make_mv(-limited(16 * x, max_mv_x), -limited(16 * y, max_mv_y));
    highest = make_mv(limited(16 * (job.mb_width - 1 - x), max_mv_x),
                      limited(16 * (job.mb_height - 1 - y), max_mv_y));
  }

  FL_CODE Mv clamped(Mv v) const {
    return make_mv(clamp(v.x, lowest.x, highest.x), clamp(v.y, lowest.y, highest.y));
  }
};

/// Vectors that were tried for one macroblock, and how well each predicts each quadrant.
class MvTrials {
 public:
  static constexpr int capacity = 20;

  /// Tries `mv_of(i, quadrant)` as trials `first` to `first + count - 1`. Without Fine, vectors
  /// must be whole samples, and the cost is the cheaper sum of absolute differences.
  template <bool Subpel = true, class Mvs>
  FL_CODE void make(const Job& job, int x, int y, const MbSamples& source, int first, int count,
                    Mvs mv_of) {
    const MvRange range(job, x, y);
    Warp::each(4 * count,
               [&](int i) { mvs_[first + i / 4][i % 4] = range.clamped(mv_of(i / 4, i % 4)); });
    Warp::each(16 * count, [&](int i) {
      const int trial = first + i / 16;
      const int block = i % 16;
      const LumaMc luma(job, 16 * x + block_x(block), 16 * y + block_y(block),
                        mvs_[trial][block / 4]);
      const auto own = rows_of(source, block);
      int cost = 0;
      if constexpr (Subpel) {
        cost = satd(own, luma);
      } else {
        FL_UNROLL
        for (int row = 0; row < 4; ++row) cost = sad4(own(row), luma.hpel_row(row), cost);
      }
      costs_[trial][block] = static_cast<uint16_t>(cost);
    });
  }

  FL_CODE Mv mv(int trial, int quadrant = 0) const { return mvs_[trial][quadrant]; }

  FL_CODE int cost(int trial, int quadrant) const { return total<4>(&costs_[trial][4 * quadrant]); }
  FL_CODE int cost(int trial) const { return total<16>(costs_[trial]); }

 private:
  /// Two at a time. A block's cost is at most 8160, so eight of them fit half a word.
  template <int Blocks>
  static FL_CODE int total(const uint16_t* costs) {
    uint32_t pairs[Blocks / 2];
    std::memcpy(pairs, __builtin_assume_aligned(costs, 8), sizeof pairs);
    uint32_t sums = 0;
    FL_UNROLL
    for (const uint32_t pair : pairs) sums += pair;
    return static_cast<int>((sums & 0xffff) + (sums >> 16));
  }

  Mv mvs_[capacity][4];
  alignas(8) uint16_t costs_[capacity][20];  ///< The spare four keep trials in different banks.
};

}  // namespace fl::h264
