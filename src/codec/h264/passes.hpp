#pragma once

#include "codec/common/import_pass.hpp"
#include "codec/common/lowres_passes.hpp"
#include "codec/h264/analysis/inter_passes.hpp"
#include "codec/h264/analysis/intra_pass.hpp"
#include "codec/h264/analysis/intra_queue_pass.hpp"
#include "codec/h264/analysis/plan_pass.hpp"
#include "codec/h264/analysis/rate_trial_pass.hpp"
#include "codec/h264/analysis/search_pass.hpp"
#include "codec/h264/entropy/cabac_passes.hpp"
#include "codec/h264/entropy/cavlc_passes.hpp"
#include "codec/h264/entropy/join_pass.hpp"
#include "codec/h264/entropy/mvd_pass.hpp"
#include "codec/h264/reconstruction/deblock_pass.hpp"
#include "codec/h264/reconstruction/hpel_pass.hpp"
#include "codec/h264/stages.hpp"

/// The encoder's data flow: its passes (see compute/pass.hpp) in order, and what each is given. A
/// pass's Args list what it only reads, as values and const views, and then what it writes.
namespace fl::h264 {

template <class Pass, class Runner>
void run(const Runner& runner, const typename Pass::Args& args) {
  runner.template run<Pass>(args);
}

/// From the input to the source planes and the lowres mvs.
template <class Runner>
void prepare(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const PreparedBuffers& prepared = work.prepared;
  run<ImportPicture>(runner, {.grid = grid, .input = work.input, .source = prepared.source});
  run<Downscale>(runner, {.grid = grid, .luma = prepared.source[0], .lowres = prepared.lowres});
  if (work.header.idr) return;
  run<SearchLowres>(runner, {.grid = LowresGrid(grid),
                             .lowres = prepared.lowres,
                             .previous_lowres = work.previous_lowres,
                             .lowres_mvs = prepared.lowres_mvs});
}

inline ReferencePicture reference_of(const PictureWork& work) {
  return {work.coding.hpel_planes, {work.filtered[1], work.filtered[2]}};
}

/// From the source to a first mv for each macroblock, and the picture's QP and slices.
template <class Runner>
void analyse(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const Parameters& parameters = work.sequence.parameters;
  const CodingBuffers& coding = work.coding;
  const PictureBuffers& picture = work.picture;
  run<SearchMotion>(runner, {.grid = grid,
                             .parameters = parameters,
                             .idr = work.header.idr,
                             .rate = work.rate,
                             .rate_state = coding.rate_state,
                             .source = work.prepared.source,
                             .reference = coding.hpel_planes,
                             .lowres_mvs = work.prepared.lowres_mvs,
                             .previous_mvs = coding.previous_mvs,
                             .mbs = picture.mbs,
                             .intra_satds = coding.intra_satds,
                             .inter_satds = coding.inter_satds,
                             .activity = coding.activity,
                             .reconstructed = coding.reconstructed});
  if (work.rate.needs_trial()) {
    run<TryQps>(runner, {.grid = grid,
                         .parameters = parameters,
                         .rate = work.rate,
                         .source = work.prepared.source,
                         .reference = reference_of(work),
                         .mbs = picture.mbs,
                         .intra_satds = coding.intra_satds,
                         .inter_satds = coding.inter_satds,
                         .trial_bits = coding.trial_bits});
  }
  run<PlanPicture>(runner, {.grid = grid,
                            .cabac = parameters.cabac(),
                            .rate = work.rate,
                            .mbs = picture.mbs,
                            .activity = coding.activity,
                            .trial_bits = coding.trial_bits,
                            .estimated_bits = coding.estimated_bits,
                            .rate_state = coding.rate_state,
                            .decision = picture.decision,
                            .slices = picture.slices,
                            .global_mv = coding.global_mv});
}

/// Decides each macroblock's mode, and gives its coefficients and its unfiltered reconstruction.
template <class Runner>
void code_macroblocks(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const Parameters& parameters = work.sequence.parameters;
  const CodingBuffers& coding = work.coding;
  const PictureBuffers& picture = work.picture;
  const bool idr = work.header.idr;
  const CodedMbStore coded{coding.unfiltered, picture.coeff_levels, coding.estimated_bits};
  for (int phase = 0; phase < SweepPhase::count && !idr && parameters.mv_smoothing; ++phase) {
    run<SmoothMvs>(runner, {.phase = {phase},
                            .grid = grid,
                            .slices = picture.slices,
                            .parameters = parameters,
                            .decision = picture.decision,
                            .global_mv = coding.global_mv,
                            .source = work.prepared.source,
                            .reference = coding.hpel_planes,
                            .mbs = picture.mbs});
  }
  for (int phase = 0; phase < SweepPhase::count && !idr; ++phase) {
    run<CodeInter>(runner, {.phase = {phase},
                            .grid = grid,
                            .slices = picture.slices,
                            .parameters = parameters,
                            .picture_number = work.rate.number,
                            .decision = picture.decision,
                            .global_mv = coding.global_mv,
                            .intra_satds = coding.intra_satds,
                            .source = work.prepared.source,
                            .reference = reference_of(work),
                            .mbs = picture.mbs,
                            .coded = coded,
                            .reconstructed = coding.reconstructed,
                            .previous_mvs = coding.previous_mvs});
  }
  run<QueueIntra>(runner, {.grid = grid,
                           .slices = picture.slices,
                           .reconstructed = coding.reconstructed,
                           .queue = coding.intra_queue,
                           .counters = coding.intra_counters});
  run<CodeIntra>(runner, {.grid = grid,
                          .slices = picture.slices,
                          .parameters = parameters,
                          .idr = idr,
                          .decision = picture.decision,
                          .source = work.prepared.source,
                          .queue = coding.intra_queue,
                          .counters = coding.intra_counters,
                          .mbs = picture.mbs,
                          .coded = coded,
                          .reconstructed = coding.reconstructed});
}

/// From the unfiltered reconstruction to the next picture's reference.
template <class Runner>
void make_reference(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  run<Deblock>(runner, {.grid = grid,
                        .decision = work.picture.decision,
                        .mbs = work.picture.mbs,
                        .unfiltered = work.coding.unfiltered,
                        .filtered = work.filtered});
  run<InterpolateHpel>(
      runner, {.grid = grid, .luma = work.filtered[0], .hpel_planes = work.coding.hpel_planes});
}

/// From the macroblocks and their coefficients to the picture's bytes on the host.
template <class Runner>
void write_slices(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const PictureBuffers& picture = work.picture;
  const bool idr = work.header.idr;
  if (!idr) run<DeriveMvds>(runner, {.grid = grid, .slices = picture.slices, .mbs = picture.mbs});
  if (work.header.cabac) {
    run<CountCabacBins>(runner, {.grid = grid,
                                 .slices = picture.slices,
                                 .idr = idr,
                                 .coeff_levels = picture.coeff_levels,
                                 .mbs = picture.mbs});
    run<WriteCabacSlice>(runner, {.grid = grid,
                                  .slices = picture.slices,
                                  .header = work.header,
                                  .decision = picture.decision,
                                  .mbs = picture.mbs,
                                  .coeff_levels = picture.coeff_levels,
                                  .slice_bytes = picture.slice_bytes,
                                  .slice_results = picture.slice_results});
  } else {
    run<MapSignificance>(runner, {.grid = grid,
                                  .mbs = picture.mbs,
                                  .coeff_levels = picture.coeff_levels,
                                  .significance = picture.significance});
    run<WriteCavlcMb>(runner, {.grid = grid,
                               .slices = picture.slices,
                               .idr = idr,
                               .significance = picture.significance,
                               .mbs = picture.mbs,
                               .coeff_levels = picture.coeff_levels});
    run<WriteCavlcSlice>(runner, {.grid = grid,
                                  .slices = picture.slices,
                                  .header = work.header,
                                  .decision = picture.decision,
                                  .mbs = picture.mbs,
                                  .coeff_levels = picture.coeff_levels,
                                  .slice_bytes = picture.slice_bytes,
                                  .slice_results = picture.slice_results});
  }
  run<JoinSlices>(runner, {.grid = grid,
                           .slices = picture.slices,
                           .slice_bytes = picture.slice_bytes,
                           .slice_results = picture.slice_results,
                           .picture_bytes = work.output.bytes,
                           .totals = work.output.totals});
}

template <class Runner>
void run_stage(Stage stage, const PictureWork& work, const Runner& runner) {
  const auto wanted = [&](Stage part) { return stage == part || stage == Stage::all_three; };
  if (wanted(Stage::prepare)) prepare(runner, work);
  if (wanted(Stage::code_picture)) {
    analyse(runner, work);
    code_macroblocks(runner, work);
    make_reference(runner, work);
  }
  if (wanted(Stage::write_slices)) write_slices(runner, work);
}

}  // namespace fl::h264
