#pragma once

#include <algorithm>

#include "codec/common/trial.hpp"
#include "codec/h264/reconstruction/inter_prediction.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// Rate control's trial: see trial.hpp.
class TryQps {
 public:
  struct Args {
    MbGrid grid;
    RateInput rate;
    ConstPictureView source;
    ReferencePicture reference;
    const Macroblock* mbs;
    const int* intra_satds;
    const int* inter_satds;
    int* trial_bits;  ///< For each rc_qp that is tried, each macroblock of the sample.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) {
    return args.rate.trial_mbs(args.grid.mb_count()) * trial_qps;
  }

  FL_CODE void run(const Args& args, int item) {
    const RateInput& rate = args.rate;
    const int samples = rate.trial_mbs(args.grid.mb_count());
    const int rc_qp = item / samples * trial_qp_step;
    if (!is_tried(rate, rc_qp)) return Warp::once([&] { args.trial_bits[item] = 0; });
    const int index = trial_mb(rate, args.grid.mb_count(), item % samples);
    const int mb_x = args.grid.x_of(index);
    const int mb_y = args.grid.y_of(index);
    const Costs costs(rc_qp);

    load_mb(args.source, mb_x, mb_y, residual_.source);
    const Mv mv = args.mbs[index].mvs[0];
    const bool intra =
        rate.key || costs.intra_cost(args.intra_satds[index]) < args.inter_satds[index];
    int skip_ssd = 0;
    if (!rate.key) {
      predict_inter(
          args.grid, args.reference, mb_x, mb_y, [&](int) { return mv; }, residual_.prediction);
      skip_ssd = ssd(residual_.source, residual_.prediction, mb_words);
      if (costs.rd_cost(skip_ssd, 0) <= costs.rd_cost(0, header_bits))
        return Warp::once([&] { args.trial_bits[item] = skip_bits(args, index, rc_qp); });
    }
    if (intra) predict_means();
    CodedResidual coded = residual_.code_luma<8>(0, 4, costs, intra, coding_);
    coded += residual_.code_chroma(costs, intra, coding_);
    coded.bits += header_bits + (intra && !rate.key ? bits_of_the_means : 0);
    const bool skipped =
        !rate.key && costs.rd_cost(skip_ssd, 0) <=
                         costs.rd_cost(ssd(residual_.source, coding_.recon, mb_words), coded.bits);
    Warp::once([&] {
      args.trial_bits[item] = skipped ? skip_bits(args, index, rc_qp)
                                      : std::min(coded.bits, 8 * samples_in_mb * one_bit);
    });
  }

 private:
  static constexpr int header_bits = 8 * one_bit;
  static constexpr int bits_of_the_means = 12 * one_bit;  ///< See predict_means().

  /// Without a residual it may still need an mvd, which fewer do as bits get dearer.
  static FL_CODE int skip_bits(const Args& args, int index, int rc_qp) {
    const bool follows = args.mbs[index].mvs[0] == args.mbs[std::max(index - 1, 0)].mvs[0];
    return 1 + (follows ? 0 : 2 * one_bit * 256 / two_to_the_sixths(std::max(rc_qp - 48, 0)));
  }

  /// No neighbour is reconstructed yet, so each quadrant's own mean stands in for intra prediction.
  FL_CODE void predict_means() {
    Warp::each(mb_words, [&](int i) {
      const int corner = i / 32 * 32 + (i & 2);  // The first word of this quadrant.
      int sum = 0;
      FL_UNROLL
      for (int k = 0; k < 16; ++k)
        sum += sad4(load_aligned(residual_.source.word(corner + k / 2 * 4 + k % 2)), 0);
      store_aligned(residual_.prediction.word(i), repeat_four((sum + 32) / 64));
    });
  }

  ResidualCoder residual_;
  MbCoding coding_;
};

}  // namespace fl::h264
