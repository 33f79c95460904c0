#pragma once

#include "codec/h264/reconstruction/inter_prediction.hpp"

namespace fl::h264 {

/// Codes a sample of the macroblocks at every third level, and keeps only the bits. No formula
/// would do: over a few levels, noise goes from costing nothing to many times the budget.
class TryLevels {
 public:
  static constexpr int threads = 32;
  /// A cap needs only a rough size.
  static constexpr int samples(const Job& job) {
    return std::min(job.macroblocks(), job.bitrate > 0 ? most_samples : most_samples / 4);
  }
  static int count(const Job& job) { return samples(job) * tried_levels; }

  FL_CODE void run(const Job& job, int item) {
    const int level = item / samples(job) * levels_per_trial;
    if (job.bitrate == 0 && level + levels_per_trial <= job.qp - key_bonus) {
      return Warp::once([&] { job.trial_bits[item] = 0; });  // A cap never makes the level finer.
    }
    // One from each stretch of the picture, and another next time.
    const int sample = item % samples(job);
    const int first = sample * job.macroblocks() / samples(job);
    const int stretch = (sample + 1) * job.macroblocks() / samples(job) - first;
    const int index = first + static_cast<int>((job.number + sample) * 7919 % stretch);
    const int x = index % job.across;
    const int y = index / job.across;
    const Costs costs(job, level);

    load_source(job, x, y, residual_.source);
    const Vector vector = job.blocks[index].vectors[0];
    const bool intra =
        job.key || costs.prefers_intra(x, y, job.intra_costs[index], job.inter_costs[index]);
    intra ? predict_means()
          : predict_inter(
                job, x, y, [&](int) { return vector; }, residual_.prediction);
    Spent spent = residual_.code_luma<8>(0, 4, costs, intra, coding_);
    spent += residual_.code_chroma(costs, intra, coding_);
    spent.bits += 8 * one_bit;

    const bool skipped =
        !intra &&
        costs.of_coding(squared_error(residual_.source, residual_.prediction, tile_words), 0) <=
            costs.of_coding(squared_error(residual_.source, coding_.result, tile_words),
                            spent.bits);
    Warp::once([&] {
      job.trial_bits[item] =
          skipped ? 2 * one_bit : std::min(spent.bits, 8 * samples_in_macroblock * one_bit);
    });
  }

 private:
  /// Each quadrant's own mean stands in for neighbours that do not exist yet.
  FL_CODE void predict_means() {
    Warp::each(tile_words, [&](int i) {
      int sum = 0;
      FL_UNROLL
      for (int k = 0; k < 16; ++k)
        sum += sad4(load_aligned(residual_.source.word((i & ~29) + k / 2 * 4 + k % 2)), 0);
      store_aligned(residual_.prediction.word(i), (sum + 32) / 64 * 0x01010101U);
    });
  }

  Residual residual_;
  Coding coding_;
};

}  // namespace fl::h264
