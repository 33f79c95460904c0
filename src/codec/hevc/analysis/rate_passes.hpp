#pragma once

#include <algorithm>

#include "codec/common/rate_control.hpp"
#include "codec/common/trial.hpp"
#include "codec/hevc/analysis/intra_offer.hpp"
#include "codec/hevc/reconstruction/inter_prediction.hpp"
#include "codec/hevc/reconstruction/residual.hpp"

namespace fl::hevc {

/// Rate control's trial: see trial.hpp. An item puts four macroblocks of the sample together as a
/// tree, and codes each as one TU.
class TryQps {
 public:
  struct Args {
    Grid grid;
    RateInput rate;
    ConstPicture source;
    ConstPicture reference;
    CellMap<const Cell> cells;
    int* trial_bits;  ///< For each rc_qp that is tried, each macroblock of the sample.
  };

  static constexpr int threads = slots_in_tree;
  static int count(const Args& args) { return (samples_of(args) + 3) / 4 * trial_qps; }

  FL_CODE void run(const Args& args, int item) {
    const Grid& grid = args.grid;
    const RateInput& rate = args.rate;
    const int rc_qp = item % trial_qps * trial_qp_step;
    const int first = item / trial_qps * 4;
    const int mbs = std::min(samples_of(args) - first, 4);
    int* const results = &args.trial_bits[item % trial_qps * samples_of(args) + first];
    if (!is_tried(rate, rc_qp)) return TreeTeam::each(mbs, [&](int i) { results[i] = 0; });

    coder_.start(Costs(rc_qp), grid.depth);
    TreeTeam::each(mbs, [&](int i) {
      mbs_[i] = grid.node(trial_mb(rate, grid.count(4), first + i), 4);
      best_[i] = {INT32_MAX, 0};
    });
    const auto tus =
        tu_set([](int slot) { return Group(slot, 4); }, [mbs](int cell) { return cell / 4 < mbs; });
    FL_NO_UNROLL
    for (int inter = rate.key ? 0 : 1; inter >= 0; --inter) {
      tus.each([&](const Group& group) { predict(args, group, inter == 1); });
      coder_.code(tus, grid.depth);
      TreeTeam::each(mbs, [&](int i) {
        const Outcome coded = coder_.outcome(4 * i, 4);
        constexpr int header = 6 * whole_bit;
        if (inter == 1) best_[i] = {coded.bare, skip_bits(args, mbs_[i], rc_qp)};
        if (coded.cost + header < best_[i].cost)
          best_[i] = {coded.cost + header, std::min(coded.bits + header, pcm_bits(grid, mbs_[i]))};
        results[i] = best_[i].bits * one_bit / whole_bit;
      });
    }
  }

 private:
  static constexpr int samples_of(const Args& args) {
    return args.rate.trial_mbs(args.grid.count(4));
  }

  /// No neighbour is reconstructed yet, so a flat block stands in for intra prediction. Half of a
  /// macroblock may lie beyond the picture, where the other half is repeated.
  FL_CODE void predict(const Args& args, const Group& group, bool inter) {
    const Node mb = mbs_[group.first_cell / 4];
    const int shift = subsampling(group.plane);
    const auto inside = [&](int start, int offset, int end) {
      const int at = (start >> shift) + 4 * offset;
      return at < end >> shift ? at : at - (8 >> shift);
    };
    const Point at{inside(mb.x, group.at.x, args.grid.width),
                   inside(mb.y, group.at.y, args.grid.height)};
    const ConstSamplePlane& source = args.source[group.plane];
    Tile tile;
    FL_UNROLL
    for (int i = 0; i < 16; ++i) tile[i / 4][i % 4] = *source.at(mb.x >> shift, mb.y >> shift);
    if (inter) predict_inter(args.grid, args.reference, group.plane, at, args.cells[mb].mv, tile);
    coder_.set_source(group, source, at);
    coder_.set_prediction(group, tile);
  }

  /// Without a residual it may still need an mvd, which fewer do as bits get dearer.
  static FL_CODE int skip_bits(const Args& args, Node mb, int rc_qp) {
    const bool follows = args.cells[mb].mv == args.cells.at(std::max(mb.x - 1, 0), mb.y).mv;
    return whole_bit / 8 +
           (follows ? 0 : 2 * whole_bit * 256 / two_to_the_sixths(std::max(rc_qp - 48, 0)));
  }

  Node mbs_[4];
  Standing best_[4];
  ResidualCoder coder_;
};

/// Makes the decisions for the whole picture, above all its QP.
class PlanPicture {
 public:
  struct Args {
    Grid grid;
    RateInput rate;
    const int* trial_bits;
    const int* estimated_bits;  ///< Of each CTB of the picture before.
    RateState* rate_state;
    RateDecision* decision;
    IntraTotals* intra_totals;  ///< It clears these, and at the start `noisy`.
    TreeMap<uint8_t> noisy;
  };

  static constexpr int threads = 256;
  static int count(const Args& /*args*/) { return 1; }

  FL_CODE void run(const Args& args, int /*item*/) {
    using Block = Team<threads>;
    const RateInput& rate = args.rate;
    const int mb_count = args.grid.count(4);
    Block::each(rate.number == 0 ? args.grid.count(log2_tree) : 0,
                [&](int i) { args.noisy.values[i] = 0; });
    Block::once([&] { estimate_ = 0; });
    Block::each(rate.number > 0 ? args.grid.count(log2_ctb) : 0,
                [&](int i) { atomic_add(estimate_, args.estimated_bits[i]); });
    rate.needs_trial() ? trial_.scale_up(args.trial_bits, rate, mb_count) : trial_.clear();
    Block::each(max_rc_qp + 1, [&](int rc_qp) { model_[rc_qp] = modelled_bits(rc_qp); });
    Block::once([&] {
      state_ = *args.rate_state;
      *args.decision = RateControl(rate, mb_count, model_, trial_.bits(), state_).decide(estimate_);
      *args.rate_state = state_;
      *args.intra_totals = {};
    });
  }

 private:
  /// From one QP of the trial to the next, noise can shrink to a hundredth. The straight line
  /// between them is then far too high, so this takes equal factors.
  FL_CODE int64_t modelled_bits(int rc_qp) const {
    const int part = rc_qp % trial_qp_step;
    const int64_t finer = trial_.bits()[rc_qp - part];
    if (part == 0 || trial_.bits()[rc_qp - part + trial_qp_step] >= finer)
      return trial_.bits()[rc_qp];
    const int64_t coarser = trial_.bits()[rc_qp - part + trial_qp_step];
    static_assert(trial_qp_step == 3);
    int64_t factor = 0;  // In 1/256: the cube root of their ratio.
    for (int64_t bit = 128; bit > 0; bit /= 2) {
      const int64_t next = factor + bit;
      if (next * next * next * finer <= coarser << 24) factor = next;
    }
    return part == 1 ? finer * factor >> 8 : finer * factor * factor >> 16;
  }

  TrialModel<threads> trial_;
  int64_t model_[max_rc_qp + 1];
  RateState state_;  ///< Rate control is one thread, which should not wait for device memory.
  int estimate_;
};

}  // namespace fl::hevc
