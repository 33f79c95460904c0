#pragma once

#include "codec/h264/reconstruction/inter_prediction.hpp"

namespace fl::h264 {

/// Codes a sample of the macroblocks at every third level, and keeps only the bits. No formula
/// would do: over a few levels, noise goes from costing nothing to many times the budget.
class TryQps {
 public:
  static constexpr int threads = 32;
  /// A cap needs only a rough size.
  static constexpr int samples(const Job& job) {
    return std::min(job.mb_count(), job.bitrate > 0 ? max_trial_mbs : max_trial_mbs / 4);
  }
  static int count(const Job& job) { return samples(job) * trial_qps; }

  FL_CODE void run(const Job& job, int item) {
    const int rc_qp = item / samples(job) * trial_qp_step;
    if (job.bitrate == 0 && rc_qp + trial_qp_step <= job.qp - key_qp_offset) {
      return Warp::once([&] { job.trial_bits[item] = 0; });  // A cap never makes the level finer.
    }
    // One from each stretch of the picture, and another next time.
    const int sample = item % samples(job);
    const int first = sample * job.mb_count() / samples(job);
    const int stretch = (sample + 1) * job.mb_count() / samples(job) - first;
    const int index = first + static_cast<int>((job.number + sample) * 7919 % stretch);
    const int x = index % job.mb_width;
    const int y = index / job.mb_width;
    const Costs costs(job, rc_qp);

    load_source(job, x, y, residual_.source);
    const Mv mv = job.blocks[index].mvs[0];
    const bool intra =
        job.key || costs.prefers_intra(x, y, job.intra_costs[index], job.inter_costs[index]);
    intra ? predict_means()
          : predict_inter(
                job, x, y, [&](int) { return mv; }, residual_.prediction);
    CodedResidual coded = residual_.code_luma<8>(0, 4, costs, intra, coding_);
    coded += residual_.code_chroma(costs, intra, coding_);
    coded.bits += 8 * one_bit;

    const bool skipped =
        !intra && costs.rd_cost(ssd(residual_.source, residual_.prediction, mb_words), 0) <=
                      costs.rd_cost(ssd(residual_.source, coding_.recon, mb_words), coded.bits);
    Warp::once([&] {
      job.trial_bits[item] =
          skipped ? 2 * one_bit : std::min(coded.bits, 8 * samples_in_mb * one_bit);
    });
  }

 private:
  /// Each quadrant's own mean stands in for neighbours that do not exist yet.
  FL_CODE void predict_means() {
    Warp::each(mb_words, [&](int i) {
      int sum = 0;
      FL_UNROLL
      for (int k = 0; k < 16; ++k)
        sum += sad4(load_aligned(residual_.source.word((i & ~29) + k / 2 * 4 + k % 2)), 0);
      store_aligned(residual_.prediction.word(i), (sum + 32) / 64 * 0x01010101U);
    });
  }

  ResidualCoder residual_;
  MbCoding coding_;
};

}  // namespace fl::h264
