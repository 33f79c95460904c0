#pragma once

#include "codec/common/blur_pass.hpp"
#include "codec/common/lowres_passes.hpp"
#include "codec/hevc/analysis/import_pass.hpp"
#include "codec/hevc/analysis/inter_pass.hpp"
#include "codec/hevc/analysis/intra_choice_pass.hpp"
#include "codec/hevc/analysis/intra_pass.hpp"
#include "codec/hevc/analysis/motion_pass.hpp"
#include "codec/hevc/analysis/rate_passes.hpp"
#include "codec/hevc/analysis/search_pass.hpp"
#include "codec/hevc/buffers.hpp"
#include "codec/hevc/entropy/cabac_passes.hpp"
#include "codec/hevc/entropy/motion_syntax_passes.hpp"
#include "codec/hevc/reconstruction/deblock_pass.hpp"
#include "codec/hevc/stages.hpp"

namespace fl::hevc {

/// The encoder's data flow: its passes (see compute/pass.hpp) in order, and what each is given. A
/// pass's Args list what it only reads, as values and const views, and then what it writes.
template <class Runner>
class Passes {
 public:
  Passes(const Sequence& sequence, const Job& job, const Runner& runner)
      : runner_(runner),
        job_(job),
        grid_(sequence.grid_of(job.header)),
        parameters_(job.relief.starved ? when_starved(sequence.parameters) : sequence.parameters),
        idr_(job.header.idr),
        filtered_{{samples_of(job.filtered[0]), samples_of(job.filtered[1]),
                   samples_of(job.filtered[2])}},
        coding_(buffers_in<CodingBuffers>(job.coding, grid_)),
        picture_(buffers_in<PictureBuffers>(job.picture, grid_)),
        costs_{picture_.decision, coding_.noisy} {}

  void run_stage(Stage stage) const {
    if (includes(stage, Stage::prepare))
      prepare(runner_, grid_.mbs(), InputView{job_.input, grid_.depth}, job_);
    if (includes(stage, Stage::code_picture)) {
      take_source();
      if (!idr_) search();
      plan();
      if (!idr_) code_inter();
      code_intra();
      finish_motion();
      filter();
    }
    if (includes(stage, Stage::write_slices)) write();
  }

 private:
  static SamplePlane samples_of(PlaneView bytes) {
    return {reinterpret_cast<Sample*>(bytes.origin), bytes.pitch / 2};
  }

  void take_source() const {
    run<ImportPicture>(
        runner_, {.grid = grid_, .input = {job_.input, grid_.depth}, .source = coding_.source});
    if (!job_.relief.starved) return;
    run<BlurSource<Sample>>(runner_, {.grid = grid_.mbs(),
                                      .blur = job_.relief.blur,
                                      .lowres = job_.prepared.lowres,
                                      .previous_lowres = job_.previous.lowres,
                                      .depth = grid_.depth,
                                      .luma = coding_.source[0]});
  }

  void search() const {
    run<InterpolateQpel>(runner_,
                         {.grid = grid_, .luma = filtered_[0], .planes = coding_.qpel_planes});
    run<SearchMotion>(runner_, {.grid = grid_,
                                .parameters = parameters_,
                                .rate = job_.rate,
                                .rate_state = coding_.rate_state,
                                .source = coding_.source[0],
                                .reference = coding_.qpel_planes,
                                .lowres_mvs = job_.prepared.lowres_mvs,
                                .collocated = coding_.collocated,
                                .tables = coding_.mv_tables,
                                .noisy = coding_.noisy,
                                .cells = picture_.cells});
    run<AllowForRepeats>(runner_, {.grid = grid_,
                                   .repeated = job_.header.repeats_before > 0,
                                   .collocated = coding_.collocated});
  }

  void plan() const {
    if (job_.rate.needs_trial()) {
      run<TryQps>(runner_, {.grid = grid_,
                            .rate = job_.rate,
                            .source = coding_.source,
                            .reference = filtered_,
                            .cells = picture_.cells,
                            .trial_bits = coding_.trial_bits});
    }
    run<PlanPicture>(runner_, {.grid = grid_,
                               .rate = job_.rate,
                               .trial_bits = coding_.trial_bits,
                               .estimated_bits = coding_.estimated_bits,
                               .rate_state = coding_.rate_state,
                               .decision = picture_.decision,
                               .intra_totals = coding_.intra_totals,
                               .noisy = coding_.noisy});
  }

  /// Gives all of a P picture an inter coding: CUs, mvs, levels and an unfiltered reconstruction.
  void code_inter() const {
    run<MeasureMvs>(runner_, {.grid = grid_,
                              .costs = costs_,
                              .source = coding_.source[0],
                              .reference = coding_.qpel_planes,
                              .collocated = coding_.collocated,
                              .cells = picture_.cells,
                              .tables = coding_.mv_tables});
    for (int i = 0; i < parameters_.sweeps * SweepPhase::count; ++i) {
      run<ChooseMotion>(runner_, {.phase = {i % SweepPhase::count},
                                  .grid = grid_,
                                  .costs = costs_,
                                  .source = coding_.source[0],
                                  .reference = coding_.qpel_planes,
                                  .collocated = coding_.collocated,
                                  .tables = coding_.mv_tables,
                                  .cells = picture_.cells,
                                  .cell_costs = coding_.cell_costs,
                                  .standings = coding_.standings});
    }
    run<CodeInter>(runner_, {.grid = grid_,
                             .costs = costs_,
                             .source = coding_.source,
                             .reference = filtered_,
                             .cells = picture_.cells,
                             .standings = coding_.standings,
                             .levels = picture_.levels,
                             .unfiltered = coding_.unfiltered});
  }

  void code_intra() const {
    run<ChooseIntra>(runner_, {.grid = grid_,
                               .parameters = parameters_,
                               .idr = idr_,
                               .costs = costs_,
                               .source = coding_.source,
                               .stand_in = idr_ ? coding_.source : coding_.unfiltered,
                               .cell_costs = coding_.cell_costs,
                               .standings = coding_.standings,
                               .cells = picture_.cells,
                               .offers = coding_.intra_offers,
                               .reconstructed = coding_.reconstructed,
                               .totals = coding_.intra_totals});
    run<CodeIntra>(runner_, {.grid = grid_,
                             .parameters = parameters_,
                             .idr = idr_,
                             .costs = costs_,
                             .source = coding_.source,
                             .totals = coding_.intra_totals,
                             .offers = coding_.intra_offers,
                             .cells = picture_.cells,
                             .standings = coding_.standings,
                             .levels = picture_.levels,
                             .unfiltered = coding_.unfiltered,
                             .reconstructed = coding_.reconstructed});
  }

  void finish_motion() const {
    run<DeriveMotionSyntax>(runner_, {.grid = grid_,
                                      .collocated = coding_.collocated,
                                      .standings = coding_.standings,
                                      .cells = picture_.cells,
                                      .estimated_bits = coding_.estimated_bits});
    run<KeepMotion>(runner_,
                    {.grid = grid_, .cells = picture_.cells, .collocated = coding_.collocated});
  }

  /// From the unfiltered reconstruction to the next picture's reference.
  void filter() const {
    run<Deblock>(runner_, {.grid = grid_,
                           .decision = picture_.decision,
                           .cells = picture_.cells,
                           .picture = coding_.unfiltered});
    if (parameters_.sao) {
      run<MeasureSao>(runner_, {.grid = grid_,
                                .decision = picture_.decision,
                                .source = coding_.source,
                                .deblocked = coding_.unfiltered,
                                .statistics = coding_.sao_statistics});
      for (const int parity : {0, 1}) {
        run<MergeSao>(runner_, {.grid = grid_,
                                .parity = parity,
                                .decision = picture_.decision,
                                .statistics = coding_.sao_statistics,
                                .saos = picture_.saos});
      }
    }
    run<ApplySao>(runner_, {.grid = grid_,
                            .enabled = parameters_.sao,
                            .saos = picture_.saos,
                            .deblocked = coding_.unfiltered,
                            .filtered = filtered_});
  }

  void write() const {
    const CodedPicture coded{grid_,         idr_,           parameters_.sao,
                             picture_.saos, picture_.cells, picture_.levels};
    const auto output = buffers_in<OutputBuffers>(job_.output, grid_);
    run<CountBins>(runner_, {.picture = coded,
                             .pieces = picture_.pieces,
                             .wavefronts = picture_.wavefronts,
                             .next_row = picture_.next_row});
    run<WriteSubstreams>(runner_, {.picture = coded,
                                   .decision = picture_.decision,
                                   .pieces = picture_.pieces,
                                   .next_row = picture_.next_row,
                                   .wavefronts = picture_.wavefronts,
                                   .results = output.substreams,
                                   .bytes = output.bytes});
  }

  const Runner& runner_;
  const Job& job_;
  Grid grid_;
  Parameters parameters_;
  bool idr_;
  Picture filtered_;
  CodingBuffers coding_;
  PictureBuffers picture_;
  PictureCosts costs_;
};

template <class Runner>
void run_stage(Stage stage, const Sequence& sequence, const Job& job, const Runner& runner) {
  Passes<Runner>(sequence, job, runner).run_stage(stage);
}

}  // namespace fl::hevc
