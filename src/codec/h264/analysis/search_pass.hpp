#pragma once

#include <algorithm>

#include "codec/common/lowres.hpp"
#include "codec/h264/analysis/bit_model.hpp"
#include "codec/h264/analysis/early_skip.hpp"
#include "codec/h264/analysis/intra_estimate.hpp"
#include "codec/h264/analysis/sad_trials.hpp"
#include "codec/h264/parameters.hpp"

namespace fl::h264 {

/// Motion estimation (ME): finds an mv for each macroblock, and what intra prediction might cost.
/// All macroblocks are searched at once, so none knows its mvp. Its own mv in the picture before
/// stands in for that, and the sweeps later settle the mvs against each other.
class SearchMotion {
 public:
  struct Args {
    MbGrid grid;
    Parameters parameters;
    bool idr;
    RateInput rate;
    const RateState* rate_state;
    ConstPictureView source;
    ConstHpelPlanes reference;
    const Mv* lowres_mvs;
    const uint16_t* estimated_bits;  ///< Of the picture before.
    Mv* previous_mvs;                ///< A P picture reads them, and an IDR picture clears them.
    Macroblock* mbs;                 ///< It writes `type` and `mvs`.
    int* intra_satds;  ///< `impossible` where the mv of the picture before needed no search.
    int* inter_satds;
    uint8_t* activity;
    uint8_t* noisy;          ///< An IDR picture cannot tell, and keeps those of the picture before.
    uint8_t* reconstructed;  ///< It sets them in a P picture, and clears them in an IDR picture.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.mb_count(); }

  FL_CODE void run(const Args& args, int item) {
    const int mb_x = args.grid.x_of(item);
    const int mb_y = args.grid.y_of(item);
    load_mb<luma_words>(args.source, mb_x, mb_y, source_);
    // This picture's QP is not chosen yet. With a bitrate, that of the picture before is near it.
    const Costs costs(args.rate.bitrate > 0 && !args.idr ? args.rate_state->inter_rc_qp
                                                         : args.rate.qp);
    const MeTarget target{args.grid, args.reference, mb_x, mb_y, source_};
    const bool kept = !args.idr && keeps_its_mv(args, target, costs, item);
    const Found found = args.idr ? Found{}
                        : kept   ? Found{args.previous_mvs[item], early_skip_.luma_satd()}
                                 : search(args, target, costs, args.previous_mvs[item]);
    const int intra_satd = kept ? impossible : intra_.satd_of(args.source[0], mb_x, mb_y, source_);
    // Noise has a larger SATD for its SAD than other residuals do.
    const bool by_sad = args.parameters.mv_decision == MvDecisionBy::sad;
    const bool noisy =
        !args.idr && !kept && costs.is_noise(intra_satd, found.distortion * (by_sad ? 13 : 8) / 8);
    Warp::once([&] {
      Macroblock& mb = args.mbs[item];
      mb.type = MbType::p16x16;
      for (Mv& mv : mb.mvs) mv = found.mv;
      args.intra_satds[item] = intra_satd;
      args.inter_satds[item] = found.distortion;
      args.activity[item] = activity_of(std::min(intra_satd, found.distortion));
      if (!args.idr || args.rate.number == 0) args.noisy[item] = noisy;
      args.reconstructed[item] = !args.idr;
      if (args.idr) args.previous_mvs[item] = {0, 0};
    });
  }

 private:
  struct Found {
    Mv mv{0, 0};
    int distortion = impossible;
  };

  /// Where a search starts, rounded to whole samples. Seeds 0 to 2 are the nearest lowres mvs, 3 to
  /// 6 the mvs in the picture before of three neighbours and of this macroblock, and 7 is no
  /// motion.
  static FL_CODE Mv seed(const Args& args, int mb_x, int mb_y, int i) {
    using XPlusOne = ImmediateTable<4, 1, 1, 1, 0, 2, 1, 1, 1>;
    const MbGrid& grid = args.grid;
    const LowresGrid lowres(grid);
    const int lowres_x = clamp((mb_x + (i == 1) * (mb_x % 2 * 2 - 1)) / 2, 0, lowres.width - 1);
    const int lowres_y = clamp((mb_y + (i == 2) * (mb_y % 2 * 2 - 1)) / 2, 0, lowres.height - 1);
    const int neighbour = grid.index(clamp(mb_x + XPlusOne::at(i) - 1, 0, grid.mb_width - 1),
                                     std::min(mb_y + (i == 5), grid.mb_height - 1));
    const Mv mv = i < 3   ? args.lowres_mvs[lowres_y * lowres.width + lowres_x]
                  : i < 7 ? args.previous_mvs[neighbour]
                          : Mv{0, 0};
    return {(mv.x() + hpel) & -fpel, (mv.y() + hpel) & -fpel};
  }

  /// Whether the mv that it had in the picture before leaves little to code. That is seldom so if
  /// it had much of a residual there. CodeInter has the last word, and codes what is left.
  FL_CODE bool keeps_its_mv(const Args& args, const MeTarget& target, const Costs& costs,
                            int index) {
    constexpr int small_residual = 30 * one_bit;
    if (args.rate.since_key > 1 && args.estimated_bits[index] > small_residual) return false;
    const Mv mv = args.previous_mvs[index];
    return early_skip_.luma_passes(
        source_, [&](int block) { return target.prediction(block_x(block), block_y(block), mv); },
        EarlySkip::limit_for(costs.qp, args.parameters.keep_mv));
  }

  /// From the best seed, squares that shrink from two samples to a half. The widest is repeated
  /// while it helps, as the seeds may be several samples off. A good seed needs only the last.
  FL_CODE Found search(const Args& args, const MeTarget& target, const Costs& costs,
                       Mv previous_mv) {
    const auto bits_of = [&](Mv mv, int part) {
      const int bits = mvd_bits(part == 0 ? mv.x() - previous_mv.x() : mv.y() - previous_mv.y());
      return part < 2 ? bits >> 1 : 0;
    };
    SadTrials::Best best;
    const auto square = [&](int distance) {
      return [centre = best.mv, distance](int i) { return step_from(centre, i, distance); };
    };
    const auto improve = [&](auto mv_of) {
      return sads_.improve<SadTrials::to_hpel>(best, target, costs, mv_of, bits_of);
    };
    improve([&](int i) { return seed(args, target.mb_x, target.mb_y, i); });
    const int good_sad = EarlySkip::limit_for(costs.qp, args.parameters.good_match);
    const int widest = best.sad < good_sad ? hpel : best.sad < 3 * good_sad ? fpel : 2 * fpel;
    FL_NO_UNROLL
    for (int distance = widest, repeats = 2; distance > qpel;) {
      if (!improve(square(distance)) || distance < 2 * fpel || repeats-- <= 0) distance /= 2;
    }
    if (args.parameters.mv_decision == MvDecisionBy::sad)
      return {best.mv, SadTrials::as_satd(best.sad)};

    sads_.improve<SadTrials::to_qpel>(best, target, costs, square(qpel), bits_of);
    // `previous_mv` wins a tie, as on a flat surface at a QP so low that bits cost nothing.
    trials_.make(target, 0, 2, [&](int i, int) { return i == 0 ? previous_mv : best.mv; });
    const int winner =
        Warp::best(2, [&](int i) {
          return trials_.cost(i) + costs.of_bits(mv_bits(trials_.mv(i), previous_mv)) / 2;
        }).index;
    return {trials_.mv(winner), trials_.cost(winner)};
  }

  MbSamples source_;
  MvTrials trials_;
  SadTrials sads_;
  IntraEstimate intra_;
  EarlySkip early_skip_;
};

}  // namespace fl::h264
