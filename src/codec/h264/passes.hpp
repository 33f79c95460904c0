#pragma once

#include "codec/common/blur_pass.hpp"
#include "codec/common/import_pass.hpp"
#include "codec/common/lowres_passes.hpp"
#include "codec/h264/analysis/inter_pass.hpp"
#include "codec/h264/analysis/intra_choice_pass.hpp"
#include "codec/h264/analysis/intra_pass.hpp"
#include "codec/h264/analysis/intra_queue_pass.hpp"
#include "codec/h264/analysis/intra_trial_pass.hpp"
#include "codec/h264/analysis/plan_pass.hpp"
#include "codec/h264/analysis/rate_trial_pass.hpp"
#include "codec/h264/analysis/search_pass.hpp"
#include "codec/h264/analysis/settle_pass.hpp"
#include "codec/h264/analysis/smooth_pass.hpp"
#include "codec/h264/entropy/cabac_passes.hpp"
#include "codec/h264/reconstruction/deblock_pass.hpp"
#include "codec/h264/reconstruction/hpel_pass.hpp"
#include "codec/h264/stages.hpp"

/// The encoder's data flow: its passes (see compute/pass.hpp) in order, and what each is given. A
/// pass's Args list what it only reads, as values and const views, and then what it writes.
namespace fl::h264 {

/// From the input to the source planes.
template <class Runner>
void take_source(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  run<ImportPicture>(runner, {.grid = grid, .input = work.job.input, .source = work.coding.source});
  if (work.job.relief.starved) {
    run<BlurSource<uint8_t>>(runner, {.grid = grid,
                                      .blur = work.job.relief.blur,
                                      .lowres = work.job.prepared.lowres,
                                      .previous_lowres = work.job.previous.lowres,
                                      .depth = 8,
                                      .luma = work.coding.source[0]});
  }
}

inline ReferencePicture reference_of(const PictureWork& work) {
  return {work.coding.hpel_planes, {work.job.filtered[1], work.job.filtered[2]}};
}

/// From the source to a first mv for each macroblock, and the picture's QP and slices.
template <class Runner>
void analyse(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const Parameters parameters = work.parameters();
  const CodingBuffers& coding = work.coding;
  const PictureBuffers& picture = work.picture;
  run<SearchMotion>(runner, {.grid = grid,
                             .parameters = parameters,
                             .idr = work.job.header.idr,
                             .rate = work.job.rate,
                             .rate_state = coding.rate_state,
                             .source = coding.source,
                             .reference = coding.hpel_planes,
                             .lowres_mvs = work.job.prepared.lowres_mvs,
                             .estimated_bits = coding.estimated_bits,
                             .previous_mvs = coding.previous_mvs,
                             .mbs = picture.mbs,
                             .intra_satds = coding.intra_satds,
                             .inter_satds = coding.inter_satds,
                             .activity = coding.activity,
                             .noisy = coding.noisy,
                             .reconstructed = coding.reconstructed});
  if (work.job.rate.needs_trial()) {
    run<TryQps>(runner, {.grid = grid,
                         .rate = work.job.rate,
                         .source = coding.source,
                         .reference = reference_of(work),
                         .mbs = picture.mbs,
                         .intra_satds = coding.intra_satds,
                         .inter_satds = coding.inter_satds,
                         .trial_bits = coding.trial_bits});
  }
  run<PlanPicture>(
      runner, {.grid = grid,
               .rate = work.job.rate,
               .quick_slice_bits = work.job.header.idr ? idr_slice_bits : parameters.slice_bits,
               .mbs = picture.mbs,
               .activity = coding.activity,
               .trial_bits = coding.trial_bits,
               .estimated_bits = coding.estimated_bits,
               .rate_state = coding.rate_state,
               .decision = picture.decision,
               .slices = picture.slices,
               .global_mv = coding.global_mv});
}

inline PictureCosts costs_of(const PictureWork& work) {
  return {work.picture.decision, work.coding.noisy};
}

inline CodedMbStore store_of(const PictureWork& work) {
  return {work.coding.unfiltered, work.picture.coeff_levels, work.coding.estimated_bits};
}

/// Runs `phase(SweepPhase)` for each phase of so many sweeps.
template <class Phase>
void sweep(int sweeps, Phase phase) {
  for (int i = 0; i < sweeps * SweepPhase::count; ++i) phase(SweepPhase{i % SweepPhase::count});
}

/// Gives each macroblock of a P picture an inter coding: coefficients and an unfiltered
/// reconstruction.
template <class Runner>
void code_inter(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const Parameters parameters = work.parameters();
  const CodingBuffers& coding = work.coding;
  const PictureBuffers& picture = work.picture;
  sweep(parameters.smoothing_sweeps, [&](SweepPhase phase) {
    run<SmoothMvs>(runner, {.phase = phase,
                            .grid = grid,
                            .slices = picture.slices,
                            .decision = picture.decision,
                            .global_mv = coding.global_mv,
                            .source = coding.source,
                            .reference = coding.hpel_planes,
                            .intra_satds = coding.intra_satds,
                            .mbs = picture.mbs});
  });
  sweep(1, [&](SweepPhase phase) {
    run<CodeInter>(runner, {.phase = phase,
                            .grid = grid,
                            .slices = picture.slices,
                            .parameters = parameters,
                            .costs = costs_of(work),
                            .global_mv = coding.global_mv,
                            .intra_satds = coding.intra_satds,
                            .source = coding.source,
                            .reference = reference_of(work),
                            .mbs = picture.mbs,
                            .coded = store_of(work),
                            .standings = coding.standings,
                            .wishes = coding.intra_wishes,
                            .previous_mvs = coding.previous_mvs});
  });
}

/// Decides which of them become intra instead, and fits the others' mvs to that.
template <class Runner>
void revise_modes(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const Parameters parameters = work.parameters();
  const CodingBuffers& coding = work.coding;
  const PictureBuffers& picture = work.picture;
  run<TryIntra>(runner, {.grid = grid,
                         .slices = picture.slices,
                         .parameters = parameters,
                         .costs = costs_of(work),
                         .source = coding.source,
                         .unfiltered = coding.unfiltered,
                         .mbs = picture.mbs,
                         .wishes = coding.intra_wishes,
                         .standings = coding.standings,
                         .offers = coding.intra_offers,
                         .intra_standings = coding.intra_standings});
  run<ChooseIntra>(runner, {.grid = grid,
                            .slices = picture.slices,
                            .parameters = parameters,
                            .offers = coding.intra_offers,
                            .intra_standings = coding.intra_standings,
                            .depths = coding.intra_depths,
                            .mbs = picture.mbs,
                            .standings = coding.standings,
                            .reconstructed = coding.reconstructed});
  sweep(parameters.settling_sweeps, [&](SweepPhase phase) {
    run<SettleMvs>(runner, {.phase = phase,
                            .grid = grid,
                            .slices = picture.slices,
                            .parameters = parameters,
                            .costs = costs_of(work),
                            .source = coding.source,
                            .reference = reference_of(work),
                            .mbs = picture.mbs,
                            .coded = store_of(work),
                            .standings = coding.standings,
                            .reconstructed = coding.reconstructed});
  });
}

/// Codes the macroblocks that are not reconstructed yet: all those of an IDR picture.
template <class Runner>
void code_intra(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const CodingBuffers& coding = work.coding;
  const PictureBuffers& picture = work.picture;
  const bool idr = work.job.header.idr;
  run<QueueIntra>(runner, {.grid = grid,
                           .slices = picture.slices,
                           .idr = idr,
                           .reconstructed = coding.reconstructed,
                           .depths = coding.intra_depths,
                           .queue = coding.intra_queue,
                           .counters = coding.intra_counters});
  run<CodeIntra>(runner, {.grid = grid,
                          .slices = picture.slices,
                          .idr = idr,
                          .costs = costs_of(work),
                          .source = coding.source,
                          .queue = coding.intra_queue,
                          .counters = coding.intra_counters,
                          .mbs = picture.mbs,
                          .coded = store_of(work),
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
                        .filtered = work.job.filtered});
  run<InterpolateHpel>(
      runner, {.grid = grid, .luma = work.job.filtered[0], .hpel_planes = work.coding.hpel_planes});
}

/// From the macroblocks and their coefficients to the slices' data on the host.
template <class Runner>
void write_slices(const Runner& runner, const PictureWork& work) {
  const MbGrid grid = work.sequence.grid;
  const PictureBuffers& picture = work.picture;
  const bool idr = work.job.header.idr;
  run<CountBins>(runner, {.grid = grid,
                          .slices = picture.slices,
                          .idr = idr,
                          .coeff_levels = picture.coeff_levels,
                          .mbs = picture.mbs,
                          .token_counts = picture.token_counts});
  run<WriteSliceData>(runner, {.grid = grid,
                               .slices = picture.slices,
                               .idr = idr,
                               .decision = picture.decision,
                               .mbs = picture.mbs,
                               .coeff_levels = picture.coeff_levels,
                               .token_counts = picture.token_counts,
                               .results = work.output.slices,
                               .bytes = work.output.bytes});
}

template <class Runner>
void run_stage(Stage stage, const PictureWork& work, const Runner& runner) {
  if (includes(stage, Stage::prepare))
    prepare(runner, work.sequence.grid, work.job.input, work.job);
  if (includes(stage, Stage::code_picture)) {
    take_source(runner, work);
    analyse(runner, work);
    if (!work.job.header.idr) {
      code_inter(runner, work);
      revise_modes(runner, work);
    }
    code_intra(runner, work);
    make_reference(runner, work);
  }
  if (includes(stage, Stage::write_slices)) write_slices(runner, work);
}

}  // namespace fl::h264
