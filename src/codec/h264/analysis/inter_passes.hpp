#pragma once

#include "codec/h264/analysis/mv_trials.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"

namespace fl::h264 {

/// A vector is cheap to code only if it agrees with its neighbours', which a serial encoder knows.
/// Here a sweep takes every fourth macroblock at a time, on diagonals such that none is a neighbour
/// of another, and most find their left and upper neighbours already settled.
inline constexpr int sweep_phases = 4;

struct SweepJob : Job {
  int phase;
};

/// Settles each macroblock's motion given its neighbours'. The Final sweep also codes it, or leaves
/// it to intra prediction.
template <bool Final>
class Sweep {
 public:
  static constexpr int threads = 32;
  /// With seven, an H100 holds a whole phase of a sweep over three megapixels at once.
  static constexpr int min_blocks_per_sm = 7;
  static constexpr int per_row(const Job& job) {
    return (job.mb_width + sweep_phases - 1) / sweep_phases;
  }
  static int count(const Job& job) { return per_row(job) * job.mb_height; }

  FL_CODE void run(const SweepJob& job, int item) {
    const int y = item / per_row(job);
    const int x = item % per_row(job) * sweep_phases + ((job.phase - 2 * y) & (sweep_phases - 1));
    if (x >= job.mb_width) return;
    const MbPosition at(job, x, y);
    const Costs costs(job, job.decision->rc_qp);
    Warp::each(MvCache::cells, [&](int cell) { mv_cache_.fetch(job, at, cell); });
    load_source<Final ? mb_words : luma_words>(job, x, y, residual_.source);

    int trials = 0;
    Motion motion = settle_whole(job, at, costs, trials);
    if constexpr (Final) {
      if (job.parameters.inter_partitions && motion.cost > costs.of_bits(worth_splitting))
        split(job, at, costs, trials, motion);
      code(job, at, costs, motion);
    } else {
      store(job, at, motion.type, {}, false);
    }
  }

 private:
  static constexpr int worth_splitting = 150 * one_bit;
  static constexpr int least_promise = 4 * one_bit;
  /// With fewer bits than this, the 4x4 transform mostly wins by errors of the estimate.
  static constexpr int worth_4x4_transform = 60 * one_bit;

  /// Where the vectors that a whole macroblock tries come from.
  enum Candidate { skipping, median, own, left, above, global, right, below };
  static constexpr int candidates = below + 1;

  /// Its vectors are in mvs_.
  struct Motion {
    MbType type;
    int cost;
    int bits;
    int distortion = 0;  ///< Of a whole macroblock only.
  };

  FL_CODE Motion settle_whole(const Job& job, const MbPosition& at, const Costs& costs,
                              int& trials) {
    const Mv mvp = mv_cache_.mvp(partition_of(MbType::p16x16, 0));
    const Mv pskip_mv = mv_cache_.p_skip_mv();
    Warp::each(candidates, [&](int i) {
      const Macroblock& later = job.at(std::min(at.x + (i == right), job.mb_width - 1),
                                       std::min(at.y + (i == below), job.mb_height - 1));
      candidates_[i] = i == skipping ? pskip_mv
                       : i == median ? mvp
                       : i < global  ? mv_cache_.mv_at(i == left ? -1 : 0, i == above ? -1 : 0)
                       : i == global ? *job.global_mv
                                     : later.mvs[0];
    });
    uint32_t distinct = Warp::sum(candidates, [&](int i) {
      bool repeated = false;
      FL_UNROLL
      for (int k = 0; k < candidates; ++k) repeated |= (candidates_[k] == candidates_[i]) & (k < i);
      return repeated ? 0 : 1U << i;
    });
    uint32_t order = 0;  // A hexadecimal digit for each distinct candidate.
    int count = 0;
    FL_NO_UNROLL
    for (; distinct != 0; distinct &= distinct - 1) order |= lowest_bit(distinct) << 4 * count++;

    // The candidates, and in the Final sweep steps from the best.
    const int steps = Final ? job.parameters.qpel_refinements : 0;
    const auto own_bits = [&](Mv mv) { return mv == pskip_mv ? 0 : mv_bits(mv, mvp) + one_bit; };
    Warp::Best best{};
    FL_NO_UNROLL
    for (int step = 0; step <= steps; ++step, count = 4) {
      trials_.make(job, at.x, at.y, residual_.source, trials, count, [&](int i, int) {
        return step == 0 ? candidates_[order >> 4 * i & 7]
                         : step_from(trials_.mv(best.index), i, 1);
      });
      trials += count;
      best = Warp::best(trials, [&](int i) {
        const Mv mv = trials_.mv(i);
        return trials_.cost(i) + costs.of_bits(own_bits(mv) + bits_for_others(mv));
      });
      if (best.index < trials - count) break;
    }
    const Mv chosen = trials_.mv(best.index);
    Warp::each(4, [&](int quadrant) { mvs_[quadrant] = chosen; });
    const int distortion = trials_.cost(best.index);
    return {MbType::p16x16, distortion + costs.of_bits(own_bits(chosen)), mv_bits(chosen, mvp),
            distortion};
  }

  /// What a vector may cost the macroblocks that are predicted from it. On a smooth surface many
  /// vectors do equally well. Left to themselves, the phases settle there on patches that disagree,
  /// and a fourth of the macroblocks cannot be skipped. The common motion gives them one aim.
  FL_CODE int bits_for_others(Mv mv) const {
    const int apart = mv_bits(mv, candidates_[global]) + mv_bits(mv, candidates_[right]) +
                      mv_bits(mv, candidates_[below]);
    constexpr int dissent = (Final ? 2 : 6) * one_bit;
    return apart * 3 / 8 + (mv == candidates_[global] ? 0 : dissent);
  }

  /// Searches on for each quadrant, then lets every partition pick from all that was tried.
  FL_CODE void split(const Job& job, const MbPosition& at, const Costs& costs, int trials,
                     Motion& motion) {
    const Mv whole = mvs_[0];
    // Of equal costs, the one that stands wins, and then the first.
    const auto keep_best = [&](int first, int count) {
      Warp::each(4 * count, [&](int i) {
        const int trial = first + i / 4;
        const int bits = mv_bits(trials_.mv(trial, i % 4), whole);
        atomic_min(quadrant_keys_[i % 4],
                   32 * (trials_.cost(trial, i % 4) + costs.of_bits(bits)) + trial + 1);
      });
      Warp::each(4, [&](int quadrant) {
        const int winner = quadrant_keys_[quadrant] % 32;
        if (winner > 0) quadrant_bests_[quadrant] = trials_.mv(winner - 1, quadrant);
        quadrant_keys_[quadrant] -= winner;
      });
    };
    Warp::each(4, [&](int quadrant) { quadrant_keys_[quadrant] = 32 * impossible; });
    keep_best(0, trials);
    // Where quadrants move apart, the vectors tried for the whole nearly always show it already.
    const int apart = Warp::sum(4, [&](int quadrant) { return quadrant_keys_[quadrant] / 32; });
    if (motion.distortion - apart <= costs.of_bits(least_promise)) return;

    FL_NO_UNROLL
    for (int distance = 4; distance > 0; distance /= 2) {
      trials_.make(job, at.x, at.y, residual_.source, trials, 4, [&](int i, int quadrant) {
        return step_from(quadrant_bests_[quadrant], i, distance);
      });
      keep_best(trials, 4);
    }
    if (Warp::sum(4, [&](int quadrant) { return quadrant_bests_[quadrant] != whole; }) == 0) return;
    trials_.make(job, at.x, at.y, residual_.source, trials, 4,
                 [&](int i, int) { return quadrant_bests_[i]; });
    trials += 4;

    for (const MbType type : {MbType::p16x8, MbType::p8x16, MbType::p8x8}) {
      Motion tried{type, 0, (type == MbType::p8x8 ? 5 : 3) * one_bit};
      tried.cost = costs.of_bits(tried.bits + one_bit);
      for (int index = 0; index < partitions_of(type); ++index) {
        const Partition part = partition_of(type, index);
        const Mv mvp = mv_cache_.mvp(part);
        const Warp::Best best = Warp::best(trials, [&](int i) {
          int cost = costs.of_bits(mv_bits(trials_.mv(i), mvp));
          FL_UNROLL
          for (int quadrant = 0; quadrant < 4; ++quadrant)
            cost += part.covers(quadrant) ? trials_.cost(i, quadrant) : 0;
          return cost;
        });
        tried.cost += best.cost;
        tried.bits += mv_bits(trials_.mv(best.index), mvp);
        Warp::each(4, [&](int q) {
          if (part.covers(q)) mv_cache_.mv_at(q % 2, q / 2) = trials_.mv(best.index);
        });
      }
      if (tried.cost >= motion.cost) continue;
      motion = tried;
      Warp::each(4, [&](int q) { mvs_[q] = mv_cache_.mv_at(q % 2, q / 2); });
    }
  }

  FL_CODE void code(const Job& job, const MbPosition& at, const Costs& costs, Motion motion) {
    const Mv pskip_mv = mv_cache_.p_skip_mv();
    const bool may_skip = MvRange(job, at.x, at.y).clamped(pskip_mv) == pskip_mv;
    // An odd multiplier spreads the turns evenly over the picture and over time.
    if (may_skip &&
        (at.index + job.number * 53) * 157 % RateDecision::full_share >= job.decision->share) {
      predict_inter(
          job, at.x, at.y, [&](int) { return pskip_mv; }, residual_.prediction);
      return commit_skip(job, at, pskip_mv);
    }

    predict_inter(
        job, at.x, at.y, [&](int quadrant) { return mvs_[quadrant]; }, residual_.prediction);
    CodedResidual coded = residual_.code_luma<8>(0, 4, costs, false, codings_[0]);
    bool transform_8x8 = coded.cbf != 0;
    MbCoding* coding = &codings_[0];
    if (coded.bits > worth_4x4_transform) {
      const CodedResidual coded_4x4 = residual_.code_luma<4>(0, 16, costs, false, codings_[1]);
      if (costs.rd_cost(ssd(residual_.source, codings_[1].recon, luma_words), coded_4x4.bits) <
          costs.rd_cost(ssd(residual_.source, codings_[0].recon, luma_words), coded.bits)) {
        coded = coded_4x4;
        transform_8x8 = false;
        coding = &codings_[1];
      }
    }
    coded += residual_.code_chroma(costs, false, *coding);
    coded.bits += motion.bits + (coded.cbf != 0 ? 6 * one_bit : 0);

    if (may_skip) {
      if (motion.type != MbType::p16x16 || mvs_[0] != pskip_mv) {
        predict_inter(
            job, at.x, at.y, [&](int) { return pskip_mv; }, residual_.prediction);
      }
      if (costs.rd_cost(ssd(residual_.source, residual_.prediction, mb_words),
                        bits_for_others(pskip_mv)) <=
          costs.rd_cost(ssd(residual_.source, coding->recon, mb_words),
                        coded.bits + bits_for_others(mvs_[0]))) {
        return commit_skip(job, at, pskip_mv);
      }
    }
    // The intra estimate sees neighbours without coding errors. That flatters it most where motion
    // leaves nothing to code.
    const bool intra =
        coded.cbf != 0 && costs.prefers_intra(at.x, at.y, job.intra_costs[at.index], motion.cost);
    if (intra || coded.bits > mb_bit_limit(job))
      return store(job, at, MbType::intra16x16, {}, false);
    commit(job, at, coding->recon, coding->levels, coded);
    store(job, at, motion.type, coded.cbf, transform_8x8);
  }

  /// The prediction must be that of the skip vector.
  FL_CODE void commit_skip(const Job& job, const MbPosition& at, Mv pskip_mv) {
    Warp::each(4, [&](int quadrant) { mvs_[quadrant] = pskip_mv; });
    commit(job, at, residual_.prediction, codings_[0].levels, {0, one_bit / 2});
    store(job, at, MbType::p16x16, 0, false);
  }

  FL_CODE void store(const Job& job, const MbPosition& at, MbType type, uint32_t cbf,
                     bool transform_8x8) {
    Warp::once([&] {
      const Macroblock block{
          {mvs_[0], mvs_[1], mvs_[2], mvs_[3]}, {}, cbf, type, false, transform_8x8, 0, {}, 0};
      job.blocks[at.index] = block;
      if constexpr (Final) {
        job.previous_mvs[at.index] = mvs_[0];
        job.reconstructed[at.index] = !block.is_intra();
      }
    });
  }

  ResidualCoder residual_;
  MbCoding codings_[2];
  MvTrials trials_;
  MvCache mv_cache_;
  Mv candidates_[candidates];
  Mv mvs_[4];
  Mv quadrant_bests_[4];
  int quadrant_keys_[4];  ///< 32 times the cost of each.
};

}  // namespace fl::h264
