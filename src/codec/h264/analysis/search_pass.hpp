#pragma once

#include <algorithm>

#include "codec/common/lowres.hpp"
#include "codec/h264/analysis/bit_model.hpp"
#include "codec/h264/analysis/intra_estimate.hpp"
#include "codec/h264/analysis/square_search.hpp"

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
    Mv* previous_mvs;  ///< A P picture reads them, and an IDR picture clears them.
    Macroblock* mbs;   ///< It writes `type` and `mvs`.
    int* intra_satds;
    int* inter_satds;
    uint8_t* activity;
    uint8_t* reconstructed;  ///< It clears them.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.mb_count(); }

  FL_CODE void run(const Args& args, int item) {
    const int mb_x = item % args.grid.mb_width;
    const int mb_y = item / args.grid.mb_width;
    load_mb<luma_words>(args.source, mb_x, mb_y, source_);
    const int intra_satd = intra_.satd_of(args.source[0], mb_x, mb_y, source_);
    const Found found = args.idr ? Found{} : search(args, mb_x, mb_y);
    Warp::once([&] {
      Macroblock& mb = args.mbs[item];
      mb.type = MbType::p16x16;
      for (Mv& mv : mb.mvs) mv = found.mv;
      args.intra_satds[item] = intra_satd;
      args.inter_satds[item] = found.distortion;
      args.activity[item] = activity_of(std::min(intra_satd, found.distortion));
      args.reconstructed[item] = 0;
      if (args.idr) args.previous_mvs[item] = {0, 0};
    });
  }

 private:
  struct Found {
    Mv mv{0, 0};
    int distortion = impossible;
    int cost = impossible;
  };

  /// Where a search starts, rounded to whole samples. Seeds 0 to 3 are the nearest lowres mvs, 4 to
  /// 7 the mvs of the four neighbours in the picture before, 8 this macroblock's, and 9 is no
  /// motion.
  static constexpr int seeds = 10;
  static FL_CODE Mv seed(const Args& args, int mb_x, int mb_y, int i) {
    const MbGrid& grid = args.grid;
    const LowresGrid lowres(grid);
    const Mv side = i < 8 ? step_from({0, 0}, i % 4, 1) : Mv{0, 0};
    const int lowres_x = clamp((mb_x + (i & 1) * (mb_x % 2 * 2 - 1)) / 2, 0, lowres.width - 1);
    const int lowres_y =
        clamp((mb_y + (i >> 1 & 1) * (mb_y % 2 * 2 - 1)) / 2, 0, lowres.height - 1);
    const int neighbour = grid.index(clamp(mb_x + side.x, 0, grid.mb_width - 1),
                                     clamp(mb_y + side.y, 0, grid.mb_height - 1));
    const Mv mv = i < 4   ? args.lowres_mvs[lowres_y * lowres.width + lowres_x]
                  : i < 9 ? args.previous_mvs[neighbour]
                          : Mv{0, 0};
    return make_mv((mv.x + hpel) & -fpel, (mv.y + hpel) & -fpel);
  }

  FL_CODE Found search(const Args& args, int mb_x, int mb_y) {
    // This picture's QP is not chosen yet. With a bitrate, that of the picture before is near it.
    const Costs costs(args.parameters,
                      args.rate.bitrate > 0 ? args.rate_state->inter_rc_qp : args.rate.qp);
    const MeTarget target{args.grid, args.reference, mb_x, mb_y, source_};
    const Mv previous_mv = args.previous_mvs[args.grid.index(mb_x, mb_y)];
    Found best;
    // Returns whether one of the trials is better than the best so far.
    const auto keep_best = [&](int count) {
      const Warp::Best trial = Warp::best(count, [&](int i) {
        return trials_.cost(i) + costs.of_bits(mv_bits(trials_.mv(i), previous_mv)) / 2;
      });
      const bool better = trial.cost < best.cost;
      if (better) best = {trials_.mv(trial.index), trials_.cost(trial.index), trial.cost};
      return better;
    };

    if (args.parameters.motion_search == MotionSearch::square) {
      using EightSeeds = ImmediateTable<4, 0, 1, 2, 4, 5, 7, 8, 9>;
      const Mv found = square_.find(target, costs, previous_mv, [&](int i) {
        return seed(args, mb_x, mb_y, EightSeeds::at(i));
      });
      trials_.make<Metric::satd>(target, 0, 2,
                                 [&](int i, int) { return i == 0 ? previous_mv : found; });
      keep_best(2);
      return best;
    }

    // Whole samples: the seeds, one wide square, and then diamonds while they help.
    trials_.make<Metric::sad>(target, 0, seeds,
                              [&](int i, int) { return seed(args, mb_x, mb_y, i); });
    keep_best(seeds);
    FL_NO_UNROLL
    for (int step = 0; step < 6; ++step) {
      const int count = step == 0 ? 8 : 4;
      trials_.make<Metric::sad>(target, 0, count, [&](int i, int) {
        return step_from(best.mv, i, step == 0 ? 2 * fpel : fpel);
      });
      if (!keep_best(count) && step > 0) break;
    }

    // One hpel diamond, and then qpel diamonds while they help. `previous_mv` is tried first so
    // that it wins a tie, as on a flat surface at a QP so low that bits cost nothing.
    best.cost = impossible;
    trials_.make<Metric::satd>(target, 0, 6, [&](int i, int) {
      return i == 0 ? previous_mv : i == 1 ? best.mv : step_from(best.mv, i - 2, hpel);
    });
    keep_best(6);
    FL_NO_UNROLL
    for (int step = 0; step < 3; ++step) {
      trials_.make<Metric::satd>(target, 0, 4,
                                 [&](int i, int) { return step_from(best.mv, i, qpel); });
      if (!keep_best(4)) break;
    }
    return best;
  }

  MbSamples source_;
  MvTrials trials_;
  SquareSearch square_;
  IntraEstimate intra_;
};

}  // namespace fl::h264
