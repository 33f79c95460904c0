#pragma once

#include "codec/common/distortion.hpp"
#include "codec/h264/reconstruction/inter_prediction.hpp"

namespace fl::h264 {

/// The macroblock that motion estimation (ME) is working on, and where it looks.
struct MeTarget {
  const MbGrid& grid;
  const ConstHpelPlanes& reference;
  int mb_x;
  int mb_y;
  const MbSamples& source;

  FL_CODE MvRange range() const { return {grid, mb_x, mb_y}; }

  /// The prediction from (x, y) within the macroblock.
  FL_CODE LumaMc prediction(int x, int y, Mv mv) const {
    return {reference, 16 * mb_x + x, 16 * mb_y + y, mv};
  }
};

/// The mvs that were tried for one macroblock, and the SATD that each gives each quadrant.
class MvTrials {
 public:
  static constexpr int capacity = 20;

  /// Tries `mv_of(i, quadrant)`, clamped to the target's range, as trials `first` to
  /// `first + count - 1`. There are at most eight.
  template <class Mvs>
  FL_CODE void make(const MeTarget& target, int first, int count, Mvs mv_of) {
    const MvRange range = target.range();
    Warp::each(32, [&](int i) {
      if (i < 4 * count) mvs_[first + i / 4][i % 4] = range.clamped(mv_of(i / 4, i % 4));
    });
    Warp::each(16 * count, [&](int i) {
      const int trial = first + i / 16;
      const int block = i % 16;
      const LumaMc luma = target.prediction(block_x(block), block_y(block), mvs_[trial][block / 4]);
      costs_[trial][block] = static_cast<uint16_t>(satd(rows_of(target.source, block), luma));
    });
  }

  FL_CODE Mv mv(int trial, int quadrant = 0) const { return mvs_[trial][quadrant]; }

  FL_CODE int cost(int trial, int quadrant) const { return total<4>(&costs_[trial][4 * quadrant]); }
  FL_CODE int cost(int trial) const { return total<16>(costs_[trial]); }

 private:
  /// Adds two costs at a time, in the halves of a word. A block's cost is at most 8160, so eight of
  /// them fit in 16 bits.
  template <int Blocks>
  static FL_CODE int total(const uint16_t* costs) {
    const auto* const pairs = static_cast<const uint8_t*>(__builtin_assume_aligned(costs, 8));
    uint32_t sums = 0;
    FL_UNROLL
    for (int i = 0; i < Blocks / 2; ++i) sums += load_aligned(pairs + 4 * i);
    return static_cast<int>((sums & 0xffff) + (sums >> 16));
  }

  Mv mvs_[capacity][4];
  alignas(8) uint16_t costs_[capacity][20];  ///< The spare four keep trials in different banks.
};

}  // namespace fl::h264
