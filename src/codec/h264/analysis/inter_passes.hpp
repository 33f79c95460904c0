#pragma once

#include "codec/h264/analysis/mv_decision.hpp"
#include "codec/h264/analysis/sweep.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// Every field is set, as the intra pass and the entropy coders read those of their neighbours.
template <class Decision>
FL_CODE Macroblock make_p_macroblock(const Decision& mvs, MbType type, uint32_t cbf,
                                     bool transform_8x8) {
  Macroblock mb{};
  FL_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant) mb.mvs[quadrant] = mvs.mv(quadrant);
  mb.cbf = cbf;
  mb.type = type;
  mb.transform_8x8 = transform_8x8;
  return mb;
}

/// One phase of a sweep that only chooses each macroblock's mv again, given its neighbours'.
class SmoothMvs {
 public:
  struct Args {
    SweepPhase phase;
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    const RateDecision* decision;
    const Mv* global_mv;
    ConstPictureView source;
    ConstHpelPlanes reference;
    Macroblock* mbs;
  };

  static constexpr int threads = 32;
  static constexpr int min_blocks_per_sm = sweep_blocks_per_sm;
  static int count(const Args& args) { return SweepPhase::items(args.grid); }

  FL_CODE void run(const Args& args, int item) {
    const int mb_x = args.phase.mb_x(args.grid, item);
    if (mb_x >= args.grid.mb_width) return;
    const MbPosition at(args.grid, args.slices, mb_x, SweepPhase::mb_y(args.grid, item));
    const Costs costs(args.parameters, args.decision->rc_qp);
    mvs_.load_neighbours(args.mbs, at);
    load_mb<luma_words>(args.source, at.x, at.y, source_);
    const MeTarget target{args.grid, args.reference, at.x, at.y, source_};
    mvs_.choose_16x16(target, args.mbs, *args.global_mv, costs, 0);
    Warp::once([&] { args.mbs[at.index] = make_p_macroblock(mvs_, MbType::p16x16, 0, false); });
  }

 private:
  MbSamples source_;
  MvDecision<6> mvs_;
};

/// One phase of the sweep that makes the mode decision of each P macroblock: its mvs and partitions
/// by SATD, and then the transform size and P_Skip by RDO. It codes the macroblock, or leaves it to
/// CodeIntra.
class CodeInter {
 public:
  struct Args {
    SweepPhase phase;
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    int64_t picture_number;
    const RateDecision* decision;
    const Mv* global_mv;
    const int* intra_satds;
    ConstPictureView source;
    ReferencePicture reference;
    Macroblock* mbs;
    CodedMbStore coded;
    uint8_t* reconstructed;  ///< 0 for those that it leaves to CodeIntra.
    Mv* previous_mvs;        ///< It writes them, for the next picture.
  };

  static constexpr int threads = 32;
  static constexpr int min_blocks_per_sm = sweep_blocks_per_sm;
  static int count(const Args& args) { return SweepPhase::items(args.grid); }

  FL_CODE void run(const Args& args, int item) {
    const int mb_x = args.phase.mb_x(args.grid, item);
    if (mb_x >= args.grid.mb_width) return;
    const MbPosition at(args.grid, args.slices, mb_x, SweepPhase::mb_y(args.grid, item));
    const Costs costs(args.parameters, args.decision->rc_qp);
    mvs_.load_neighbours(args.mbs, at);
    load_mb(args.source, at.x, at.y, residual_.source);

    const MeTarget target{args.grid, args.reference.luma, at.x, at.y, residual_.source};
    const auto whole = mvs_.choose_16x16(target, args.mbs, *args.global_mv, costs,
                                         args.parameters.qpel_refinements);
    const bool try_split =
        args.parameters.inter_partitions && whole.mode.cost > costs.of_bits(worth_splitting);
    code(args, at, costs, try_split ? mvs_.split(target, costs, whole) : whole.mode);
  }

 private:
  static constexpr int worth_splitting = 150 * one_bit;
  /// Below this, the 4x4 transform seems to win mostly because of errors in the estimate of bits.
  static constexpr int worth_4x4_transform = 60 * one_bit;

  FL_CODE void code(const Args& args, const MbPosition& at, const Costs& costs, InterMode mode) {
    const auto predict = [&](auto mv_of) {
      predict_inter(args.grid, args.reference, at.x, at.y, mv_of, residual_.prediction);
    };
    const auto rd_cost = [&](const MbSamples& recon, int words, int bits) {
      return costs.rd_cost(ssd(residual_.source, recon, words), bits);
    };
    const Mv pskip_mv = mvs_.p_skip_mv();
    const bool may_skip = MvRange(args.grid, at.x, at.y).clamped(pskip_mv) == pskip_mv;
    // Rate control may let only a share of the macroblocks be coded. Odd multipliers spread those
    // evenly over the picture and over time.
    if (may_skip && (at.index + args.picture_number * 53) * 157 % RateDecision::full_share >=
                        args.decision->share) {
      predict([&](int) { return pskip_mv; });
      return commit_skip(args, at, pskip_mv);
    }

    predict([&](int quadrant) { return mvs_.mv(quadrant); });
    CodedResidual coded = residual_.code_luma<8>(0, 4, costs, false, codings_[0]);
    bool transform_8x8 = coded.cbf != 0;
    MbCoding* coding = &codings_[0];
    if (coded.bits > worth_4x4_transform) {
      const CodedResidual coded_4x4 = residual_.code_luma<4>(0, 16, costs, false, codings_[1]);
      if (rd_cost(codings_[1].recon, luma_words, coded_4x4.bits) <
          rd_cost(codings_[0].recon, luma_words, coded.bits)) {
        coded = coded_4x4;
        transform_8x8 = false;
        coding = &codings_[1];
      }
    }
    coded += residual_.code_chroma(costs, false, *coding);
    constexpr int cbp_bits = 6 * one_bit;
    coded.bits += mode.bits + (coded.cbf != 0 ? cbp_bits : 0);

    if (may_skip) {
      if (mode.type != MbType::p16x16 || mvs_.mv(0) != pskip_mv)
        predict([&](int) { return pskip_mv; });
      if (rd_cost(residual_.prediction, mb_words, mvs_.bits_for_others(pskip_mv)) <=
          rd_cost(coding->recon, mb_words, coded.bits + mvs_.bits_for_others(mvs_.mv(0)))) {
        return commit_skip(args, at, pskip_mv);
      }
    }
    // The intra estimate is too low, as it predicts from neighbours without coding errors. That
    // misleads most where inter prediction leaves no residual, so there it is not asked.
    const bool intra =
        coded.cbf != 0 && costs.prefers_intra(at.x, at.y, args.intra_satds[at.index], mode.cost);
    if (intra || coded.bits > mb_bit_limit(args.parameters))
      return store(args, at, MbType::intra16x16, 0, false);
    args.coded.commit(at, coding->recon, coding->levels, coded);
    store(args, at, mode.type, coded.cbf, transform_8x8);
  }

  /// The prediction must be that of `pskip_mv`. A later phase may still change what P_Skip implies
  /// here, so only DeriveMvds marks the macroblock as skipped.
  FL_CODE void commit_skip(const Args& args, const MbPosition& at, Mv pskip_mv) {
    mvs_.set_mv(pskip_mv);
    args.coded.commit(at, residual_.prediction, codings_[0].levels, {0, one_bit / 2});
    store(args, at, MbType::p16x16, 0, false);
  }

  FL_CODE void store(const Args& args, const MbPosition& at, MbType type, uint32_t cbf,
                     bool transform_8x8) {
    Warp::once([&] {
      const Macroblock mb = make_p_macroblock(mvs_, type, cbf, transform_8x8);
      args.mbs[at.index] = mb;
      args.previous_mvs[at.index] = mb.mvs[0];
      args.reconstructed[at.index] = !mb.is_intra();
    });
  }

  ResidualCoder residual_;
  MbCoding codings_[2];  ///< With the 8x8 transform, and with the 4x4.
  MvDecision<2> mvs_;
};

}  // namespace fl::h264
