#pragma once

#include "codec/common/rate.hpp"
#include "codec/h264/analysis/mv_decision.hpp"
#include "codec/h264/analysis/sweep.hpp"

namespace fl::h264 {

/// One phase of a sweep that only chooses each macroblock's mv again, given its neighbours'.
class SmoothMvs {
 public:
  struct Args {
    SweepPhase phase;
    MbGrid grid;
    ConstSliceMap slices;
    const RateDecision* decision;
    const Mv* global_mv;
    ConstPictureView source;
    ConstHpelPlanes reference;
    const int* intra_satds;
    Macroblock* mbs;
  };
  static constexpr int threads = 32;
  static constexpr int min_blocks_per_sm = sweep_blocks_per_sm;
  static int count(const Args& args) { return SweepPhase::items(args.grid); }

  FL_CODE void run(const Args& args, int item) {
    args.phase.visit(args.grid, args.slices, item, [&](const MbPosition& at) { smooth(args, at); });
  }

 private:
  FL_CODE void smooth(const Args& args, const MbPosition& at) {
    mvs_.load_neighbours(args.mbs, at);
    const bool kept_its_mv = args.intra_satds[at.index] == impossible;
    if (kept_its_mv && mvs_.p_skip_mv() == args.mbs[at.index].mvs[0]) return;
    load_mb<luma_words>(args.source, at.x, at.y, source_);
    const MeTarget target{args.grid, args.reference, at.x, at.y, source_};
    mvs_.gather_candidates(target, args.mbs, *args.global_mv);
    mvs_.choose_by_sad(target, Costs(args.decision->rc_qp));
    Warp::each(4, [&](int quadrant) { args.mbs[at.index].mvs[quadrant] = mvs_.mv(quadrant); });
  }

  MbSamples source_;
  MvDecision<6> mvs_;
};

}  // namespace fl::h264
