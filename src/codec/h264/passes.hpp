#pragma once

#include "codec/h264/analysis/inter_passes.hpp"
#include "codec/h264/analysis/intra_passes.hpp"
#include "codec/h264/analysis/plan_pass.hpp"
#include "codec/h264/analysis/search_pass.hpp"
#include "codec/h264/entropy/cabac_passes.hpp"
#include "codec/h264/entropy/cavlc_passes.hpp"
#include "codec/h264/reconstruction/deblock_pass.hpp"
#include "codec/h264/stages.hpp"

namespace fl::h264 {

/// The order of the passes. A pass is a type with `count(job)` items, each of which `run(job,
/// item)` works on with a Team of `threads`. Its members are the team's shared memory.
template <class Runner>
void run_stage(Stage stage, const Job& job, Runner runner) {
  const auto sweep = [&]<class Pass>() {
    for (int phase = 0; phase < sweep_phases; ++phase)
      runner.template run<Pass>(SweepJob{job, phase});
  };
  const auto wanted = [&](Stage part) { return stage == part || stage == Stage::all_three; };
  if (wanted(Stage::prepare)) {
    runner.template run<ImportPicture>(job);
    runner.template run<Downscale>(job);
    if (!job.key) runner.template run<SearchLowres>(job);
  }
  if (wanted(Stage::code_picture)) {
    runner.template run<SearchMotion>(job);
    if (job.needs_trial()) runner.template run<TryQps>(job);
    runner.template run<PlanPicture>(job);
    if (!job.key && job.parameters.mv_smoothing) sweep.template operator()<Sweep<false>>();
    if (!job.key) sweep.template operator()<Sweep<true>>();
    runner.template run<QueueIntra>(job);
    runner.template run<CodeIntra>(job);
    runner.template run<Deblock>(job);
    runner.template run<InterpolateHpel>(job);
  }
  if (wanted(Stage::write_slices)) {
    if (!job.key) runner.template run<DeriveMvds>(job);
    if (job.cabac()) {
      runner.template run<CountCabacBins>(job);
      runner.template run<WriteCabacSlice>(job);
    } else {
      runner.template run<MapSignificance>(job);
      runner.template run<WriteCavlcMb>(job);
      runner.template run<WriteCavlcSlice>(job);
    }
    runner.template run<JoinSlices>(job);
  }
}

}  // namespace fl::h264
