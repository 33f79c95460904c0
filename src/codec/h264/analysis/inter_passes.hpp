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
    return (job.across + sweep_phases - 1) / sweep_phases;
  }
  static int count(const Job& job) { return per_row(job) * job.down; }

  FL_CODE void run(const SweepJob& job, int item) {
    const int y = item / per_row(job);
    const int x = item % per_row(job) * sweep_phases + ((job.phase - 2 * y) & (sweep_phases - 1));
    if (x >= job.across) return;
    const Position at(job, x, y);
    const Costs costs(job, job.decision->level);
    Warp::each(MotionField::cells, [&](int cell) { field_.fetch(job, at, cell); });
    load_source<Final ? tile_words : luma_words>(job, x, y, residual_.source);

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
  static constexpr int worth_small_transform = 60 * one_bit;

  /// Where the vectors that a whole macroblock tries come from.
  enum Candidate { skipping, median, own, left, above, common, right, below };
  static constexpr int candidates = below + 1;

  /// Its vectors are in vectors_.
  struct Motion {
    Type type;
    int cost;
    int bits;
    int distortion = 0;  ///< Of a whole macroblock only.
  };

  FL_CODE Motion settle_whole(const Job& job, const Position& at, const Costs& costs, int& trials) {
    const Vector predicted = field_.predict(partition_of(Type::p16x16, 0));
    const Vector skip = field_.skip_vector();
    Warp::each(candidates, [&](int i) {
      const Macroblock& later = job.at(std::min(at.x + (i == right), job.across - 1),
                                       std::min(at.y + (i == below), job.down - 1));
      candidates_[i] = i == skipping ? skip
                       : i == median ? predicted
                       : i < common  ? field_.vector_at(i == left ? -1 : 0, i == above ? -1 : 0)
                       : i == common ? *job.common_motion
                                     : later.vectors[0];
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
    const auto own_bits = [&](Vector vector) {
      return vector == skip ? 0 : vector_bits(vector, predicted) + one_bit;
    };
    Warp::Best best{};
    FL_NO_UNROLL
    for (int step = 0; step <= steps; ++step, count = 4) {
      trials_.make(job, at.x, at.y, residual_.source, trials, count, [&](int i, int) {
        return step == 0 ? candidates_[order >> 4 * i & 7]
                         : step_from(trials_.vector(best.index), i, 1);
      });
      trials += count;
      best = Warp::best(trials, [&](int i) {
        const Vector vector = trials_.vector(i);
        return trials_.cost(i) + costs.of_bits(own_bits(vector) + bits_for_others(vector));
      });
      if (best.index < trials - count) break;
    }
    const Vector chosen = trials_.vector(best.index);
    Warp::each(4, [&](int quadrant) { vectors_[quadrant] = chosen; });
    const int distortion = trials_.cost(best.index);
    return {Type::p16x16, distortion + costs.of_bits(own_bits(chosen)),
            vector_bits(chosen, predicted), distortion};
  }

  /// What a vector may cost the macroblocks that are predicted from it. On a smooth surface many
  /// vectors do equally well. Left to themselves, the phases settle there on patches that disagree,
  /// and a fourth of the macroblocks cannot be skipped. The common motion gives them one aim.
  FL_CODE int bits_for_others(Vector vector) const {
    const int apart = vector_bits(vector, candidates_[common]) +
                      vector_bits(vector, candidates_[right]) +
                      vector_bits(vector, candidates_[below]);
    constexpr int dissent = (Final ? 2 : 6) * one_bit;
    return apart * 3 / 8 + (vector == candidates_[common] ? 0 : dissent);
  }

  /// Searches on for each quadrant, then lets every partition pick from all that was tried.
  FL_CODE void split(const Job& job, const Position& at, const Costs& costs, int trials,
                     Motion& motion) {
    const Vector whole = vectors_[0];
    // Of equal costs, the one that stands wins, and then the first.
    const auto keep_best = [&](int first, int count) {
      Warp::each(4 * count, [&](int i) {
        const int trial = first + i / 4;
        const int bits = vector_bits(trials_.vector(trial, i % 4), whole);
        atomic_min(quadrant_keys_[i % 4],
                   32 * (trials_.cost(trial, i % 4) + costs.of_bits(bits)) + trial + 1);
      });
      Warp::each(4, [&](int quadrant) {
        const int winner = quadrant_keys_[quadrant] % 32;
        if (winner > 0) quadrant_bests_[quadrant] = trials_.vector(winner - 1, quadrant);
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

    for (const Type type : {Type::p16x8, Type::p8x16, Type::p8x8}) {
      Motion tried{type, 0, (type == Type::p8x8 ? 5 : 3) * one_bit};
      tried.cost = costs.of_bits(tried.bits + one_bit);
      for (int index = 0; index < partitions_of(type); ++index) {
        const Partition part = partition_of(type, index);
        const Vector predicted = field_.predict(part);
        const Warp::Best best = Warp::best(trials, [&](int i) {
          int cost = costs.of_bits(vector_bits(trials_.vector(i), predicted));
          FL_UNROLL
          for (int quadrant = 0; quadrant < 4; ++quadrant)
            cost += part.covers(quadrant) ? trials_.cost(i, quadrant) : 0;
          return cost;
        });
        tried.cost += best.cost;
        tried.bits += vector_bits(trials_.vector(best.index), predicted);
        Warp::each(4, [&](int q) {
          if (part.covers(q)) field_.vector_at(q % 2, q / 2) = trials_.vector(best.index);
        });
      }
      if (tried.cost >= motion.cost) continue;
      motion = tried;
      Warp::each(4, [&](int q) { vectors_[q] = field_.vector_at(q % 2, q / 2); });
    }
  }

  FL_CODE void code(const Job& job, const Position& at, const Costs& costs, Motion motion) {
    const Vector skip = field_.skip_vector();
    const bool may_skip = Reach(job, at.x, at.y).nearest(skip) == skip;
    // An odd multiplier spreads the turns evenly over the picture and over time.
    if (may_skip &&
        (at.index + job.number * 53) * 157 % Decision::everyone >= job.decision->share) {
      predict_inter(
          job, at.x, at.y, [&](int) { return skip; }, residual_.prediction);
      return commit_skip(job, at, skip);
    }

    predict_inter(
        job, at.x, at.y, [&](int quadrant) { return vectors_[quadrant]; }, residual_.prediction);
    Spent spent = residual_.code_luma<8>(0, 4, costs, false, codings_[0]);
    bool large_transform = spent.coded != 0;
    Coding* coding = &codings_[0];
    if (spent.bits > worth_small_transform) {
      const Spent small = residual_.code_luma<4>(0, 16, costs, false, codings_[1]);
      if (costs.of_coding(squared_error(residual_.source, codings_[1].result, luma_words),
                          small.bits) <
          costs.of_coding(squared_error(residual_.source, codings_[0].result, luma_words),
                          spent.bits)) {
        spent = small;
        large_transform = false;
        coding = &codings_[1];
      }
    }
    spent += residual_.code_chroma(costs, false, *coding);
    spent.bits += motion.bits + (spent.coded != 0 ? 6 * one_bit : 0);

    if (may_skip) {
      if (motion.type != Type::p16x16 || vectors_[0] != skip) {
        predict_inter(
            job, at.x, at.y, [&](int) { return skip; }, residual_.prediction);
      }
      if (costs.of_coding(squared_error(residual_.source, residual_.prediction, tile_words),
                          bits_for_others(skip)) <=
          costs.of_coding(squared_error(residual_.source, coding->result, tile_words),
                          spent.bits + bits_for_others(vectors_[0]))) {
        return commit_skip(job, at, skip);
      }
    }
    // The intra estimate sees neighbours without coding errors. That flatters it most where motion
    // leaves nothing to code.
    const bool intra =
        spent.coded != 0 && costs.prefers_intra(at.x, at.y, job.intra_costs[at.index], motion.cost);
    if (intra || spent.bits > macroblock_bit_limit(job))
      return store(job, at, Type::intra16x16, {}, false);
    commit(job, at, coding->result, coding->levels, spent);
    store(job, at, motion.type, spent.coded, large_transform);
  }

  /// The prediction must be that of the skip vector.
  FL_CODE void commit_skip(const Job& job, const Position& at, Vector skip) {
    Warp::each(4, [&](int quadrant) { vectors_[quadrant] = skip; });
    commit(job, at, residual_.prediction, codings_[0].levels, {0, one_bit / 2});
    store(job, at, Type::p16x16, 0, false);
  }

  FL_CODE void store(const Job& job, const Position& at, Type type, uint32_t coded,
                     bool large_transform) {
    Warp::once([&] {
      const Macroblock block{{vectors_[0], vectors_[1], vectors_[2], vectors_[3]},
                             {},
                             coded,
                             type,
                             false,
                             large_transform,
                             0,
                             {},
                             0};
      job.blocks[at.index] = block;
      if constexpr (Final) {
        job.history[at.index] = vectors_[0];
        job.reconstructed[at.index] = !block.is_intra();
      }
    });
  }

  Residual residual_;
  Coding codings_[2];
  Trials trials_;
  MotionField field_;
  Vector candidates_[candidates];
  Vector vectors_[4];
  Vector quadrant_bests_[4];
  int quadrant_keys_[4];  ///< 32 times the cost of each.
};

}  // namespace fl::h264
