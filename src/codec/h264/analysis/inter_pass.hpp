#pragma once

#include "codec/h264/analysis/early_skip.hpp"
#include "codec/h264/analysis/mv_decision.hpp"
#include "codec/h264/analysis/standing.hpp"
#include "codec/h264/analysis/sweep.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// One phase of the sweep that gives each P macroblock its best inter coding: its mvs and
/// partitions by SAD or SATD, and then the transform size and P_Skip by RDO.
class CodeInter {
 public:
  struct Args {
    SweepPhase phase;
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    PictureCosts costs;
    const Mv* global_mv;
    const int* intra_satds;
    ConstPictureView source;
    ReferencePicture reference;
    Macroblock* mbs;
    CodedMbStore coded;
    Standing* standings;
    IntraWish* wishes;
    Mv* previous_mvs;  ///< It writes them, for the next picture.
  };
  static constexpr int threads = 32;
  static constexpr int min_blocks_per_sm = sweep_blocks_per_sm;
  static int count(const Args& args) { return SweepPhase::items(args.grid); }

  FL_CODE void run(const Args& args, int item) {
    args.phase.visit(args.grid, args.slices, item, [&](const MbPosition& at) { decide(args, at); });
  }

 private:
  static constexpr int worth_splitting = 100 * one_bit;
  /// Below this, the 4x4 transform seems to win mostly because of errors in the estimate of bits.
  static constexpr int worth_4x4_transform = 30 * one_bit;

  /// A mode with its residual, which is in one of codings_.
  struct Coded {
    MbType type;
    bool transform_8x8;
    CodedResidual residual;
    int ssd;
    const MbCoding* coding;
  };

  FL_CODE void decide(const Args& args, const MbPosition& at) {
    const Parameters& parameters = args.parameters;
    const Costs costs = args.costs.at(at.index);
    mvs_.load_neighbours(args.mbs, at);
    load_mb(args.source, at.x, at.y, residual_.source);

    const Mv pskip_mv = mvs_.p_skip_mv();
    const bool may_skip = MvRange(args.grid, at.x, at.y).clamped(pskip_mv) == pskip_mv;
    int skip_ssd = impossible;
    if (may_skip) {
      predict(
          args, at, [&](int) { return pskip_mv; }, skip_prediction_);
      skip_ssd = ssd(residual_.source, skip_prediction_, mb_words);
      const int limit = EarlySkip::limit_for(costs.qp, parameters.early_skip);
      if (early_skip_.passes(residual_.source, skip_prediction_, limit))
        return skip(args, at, pskip_mv, skip_ssd, IntraWish::none);
    }

    const InterMode mode = choose_mode(args, at, costs);
    if (may_skip && mode.type == MbType::p16x16 && mvs_.mv(0) == pskip_mv) {
      copy_mb(skip_prediction_, residual_.prediction);
    } else {
      predict(
          args, at, [&](int quadrant) { return mvs_.mv(quadrant); }, residual_.prediction);
    }
    const Coded coded = code(parameters, costs, mode.type);

    // Where no residual can be afforded, only intra coding clears away what is wrong.
    const int margin = costs.thrifty ? Parameters::max_intra_margin : parameters.intra_margin;
    const bool intra_may_win =
        16 * costs.intra_cost(args.intra_satds[at.index]) < margin * mode.cost;
    const IntraWish wish = intra_may_win ? IntraWish::welcome : IntraWish::none;
    const int bits = coded.residual.bits + mode.bits;
    const int other_bits = mvs_.more_bits_for_others(costs, mvs_.mv(0), pskip_mv);
    if (may_skip && costs.rd_cost(skip_ssd, 0) <= costs.rd_cost(coded.ssd, bits + other_bits))
      return skip(args, at, pskip_mv, skip_ssd, wish);
    args.coded.commit(at, coded.coding->recon, coded.coding->levels, {coded.residual.cbf, bits});
    store(args, at, coded, bits > max_mb_bits ? IntraWish::needed : wish);
  }

  template <class Mvs>
  static FL_CODE void predict(const Args& args, const MbPosition& at, Mvs mv_of, MbSamples& out) {
    predict_inter(args.grid, args.reference, at.x, at.y, mv_of, out);
  }

  FL_CODE InterMode choose_mode(const Args& args, const MbPosition& at, const Costs& costs) {
    const Parameters& parameters = args.parameters;
    const MeTarget target{args.grid, args.reference.luma, at.x, at.y, residual_.source};
    mvs_.gather_candidates(target, args.mbs, *args.global_mv);
    if (parameters.mv_decision == MvDecisionBy::sad) {
      return mvs_.choose_by_sad(target, costs, parameters.qpel_refinements,
                                EarlySkip::limit_for(costs.qp, parameters.good_match));
    }
    const auto whole = mvs_.choose_by_satd(target, costs, parameters.qpel_refinements);
    const bool try_split = parameters.mv_decision == MvDecisionBy::satd_with_partitions &&
                           whole.mode.cost > costs.of_bits(worth_splitting);
    return try_split ? mvs_.split(target, costs, whole) : whole.mode;
  }

  FL_CODE Coded code(const Parameters& parameters, const Costs& costs, MbType type) {
    const auto luma_cost = [&](const MbCoding& coding, int bits) {
      return costs.rd_cost(ssd(residual_.source, coding.recon, luma_words), bits);
    };
    MbCoding* coding = &codings_[0];
    CodedResidual residual = residual_.code_luma<8>(0, 4, costs, false, *coding);
    bool transform_8x8 = residual.cbf != 0;
    if (parameters.transform_4x4 && residual.bits > worth_4x4_transform) {
      constexpr int flag_bits = 4 * one_bit;  // For the coded_block_flags.
      const CodedResidual small = residual_.code_luma<4>(0, 16, costs, false, codings_[1]);
      if (luma_cost(codings_[1], small.bits + flag_bits) < luma_cost(*coding, residual.bits)) {
        residual = small;
        transform_8x8 = false;
        coding = &codings_[1];
      }
    }

    // Three quarters of what passes for a whole macroblock, as this one is coded anyway.
    const int limit = EarlySkip::limit_for(chroma_qp(costs.qp), parameters.early_skip * 3 / 4);
    if (early_skip_.chroma_passes(residual_.source, residual_.prediction, limit)) {
      copy_mb<luma_words>(residual_.prediction, coding->recon);
    } else {
      residual += residual_.code_chroma(costs, false, *coding);
    }
    constexpr int cbp_bits = 6 * one_bit;
    if (residual.cbf != 0) residual.bits += cbp_bits;
    return {type, transform_8x8, residual, ssd(residual_.source, coding->recon, mb_words), coding};
  }

  /// A later phase may still change what P_Skip implies here, so only CountBins marks the
  /// macroblock as skipped.
  FL_CODE void skip(const Args& args, const MbPosition& at, Mv mv, int skip_ssd, IntraWish wish) {
    mvs_.set_mv(mv);
    args.coded.commit_bare(at, skip_prediction_);
    store(args, at, {MbType::p16x16, false, {}, skip_ssd, nullptr}, wish);
  }

  FL_CODE void store(const Args& args, const MbPosition& at, const Coded& coded, IntraWish wish) {
    Warp::once([&] {
      Macroblock mb{};
      FL_UNROLL
      for (int quadrant = 0; quadrant < 4; ++quadrant) mb.mvs[quadrant] = mvs_.mv(quadrant);
      mb.cbf = coded.residual.cbf;
      mb.type = coded.type;
      mb.transform_8x8 = coded.transform_8x8;
      args.mbs[at.index] = mb;
      args.previous_mvs[at.index] = mb.mvs[0];
      // A field knows only one mv for each macroblock.
      constexpr int bits_of_a_partition = 6 * one_bit;
      args.standings[at.index] = {
          coded.ssd, coded.residual.bits + (partitions_of(coded.type) - 1) * bits_of_a_partition};
      args.wishes[at.index] = wish;
    });
  }

  ResidualCoder residual_;
  MbSamples skip_prediction_;
  MbCoding codings_[2];  ///< With the 8x8 transform, and with the 4x4.
  MvDecision<2> mvs_;
  EarlySkip early_skip_;
};

}  // namespace fl::h264
