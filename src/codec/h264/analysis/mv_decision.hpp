#pragma once

#include <algorithm>

#include "codec/h264/analysis/mv_trials.hpp"
#include "codec/h264/analysis/sad_trials.hpp"
#include "codec/h264/costs.hpp"
#include "codec/h264/parameters.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"

namespace fl::h264 {

/// A way to predict a macroblock. Its mvs are those of the MvDecision.
struct InterMode {
  MbType type;
  int cost;  ///< The SATD, and the worth of the bits.
  int bits;
};

/// Chooses a macroblock's mvs and partitions, given its neighbours' mvs. It is for a warp.
/// An mv other than the global one is charged `GlobalBias` more bits: see bits_for_others().
template <int GlobalBias>
class MvDecision {
 public:
  /// The best single mv, and what split() needs to go on from it.
  struct Whole {
    InterMode mode;
    int distortion;
    int trials;
  };

  FL_CODE void load_neighbours(const Macroblock* mbs, const MbPosition& at) {
    Warp::each(MvCache::cells, [&](int cell) { cache_.fetch(mbs, at, cell); });
    Warp::once([&] {
      const MvNeighbours neighbours = cache_.around();
      candidates_[pskip] = neighbours.p_skip_mv();
      candidates_[median] = neighbours.mvp();
    });
  }

  FL_CODE Mv mv(int quadrant) const { return mvs_[quadrant]; }
  FL_CODE Mv p_skip_mv() const { return candidates_[pskip]; }

  FL_CODE void set_mv(Mv mv) {
    Warp::each(4, [&](int quadrant) { mvs_[quadrant] = mv; });
  }

  /// Before either choose function.
  FL_CODE void gather_candidates(const MeTarget& target, const Macroblock* mbs,
                                 const Mv& global_mv) {
    const MbGrid& grid = target.grid;
    Warp::each(candidates - own, [&](int task) {
      const int i = own + task;
      const Macroblock& later =
          mbs[grid.index(std::min(target.mb_x + (i == right), grid.mb_width - 1),
                         std::min(target.mb_y + (i == below), grid.mb_height - 1))];
      const Mv loaded = *(i == global ? &global_mv : &later.mvs[0]);
      const Mv cached = cache_.mv_at(-(i == left), -(i == above));
      candidates_[i] = i < global ? cached : loaded;
    });
  }

  /// Tries the candidates, and then up to `refinements` qpel squares around the best, unless that
  /// is P_Skip's and has less than `good_sad`.
  FL_CODE InterMode choose_by_sad(const MeTarget& target, const Costs& costs, int refinements = 0,
                                  int good_sad = 0) {
    static_assert(candidates == SadTrials::ways);
    SadTrials::Best best;
    bool improved = true;
    FL_NO_UNROLL
    for (int step = 0; step <= refinements && improved; ++step) {
      const Mv centre = best.mv;
      const auto mv_of = [&](int i) {
        return step == 0 ? candidates_[i] : step_from(centre, i, qpel);
      };
      const auto bits_of = [&](Mv mv, int part) {
        const int apart = mv_bits(mv, candidates_[part == 0 ? median : global + part - 1]);
        return (part == 0 ? own_bits(mv, apart)
                          : bits_for_other(costs, part == 1 && mv != candidates_[global], apart)) *
               3 / 4;
      };
      improved = sads_.improve<SadTrials::to_qpel>(best, target, costs, mv_of, bits_of);
      if (best.mv == candidates_[pskip] && best.sad < good_sad) break;
    }
    return take_whole(costs, best.mv, SadTrials::as_satd(best.sad));
  }

  /// Tries the candidates, and then up to `refinements` qpel diamonds around the best.
  FL_CODE Whole choose_by_satd(const MeTarget& target, const Costs& costs, int refinements) {
    uint32_t distinct = Warp::sum(candidates, [&](int i) {
      uint32_t equal = 0;
      FL_UNROLL
      for (int k = 0; k < candidates; ++k) equal |= candidates_[k] == candidates_[i] ? 1U << k : 0;
      return equal & -equal & 1U << i;
    });
    uint32_t order = 0;  // The numbers of the distinct candidates, in four bits each.
    int count = 0;
    FL_NO_UNROLL
    for (; distinct != 0; distinct &= distinct - 1) order |= lowest_bit(distinct) << 4 * count++;

    Warp::Best best{};
    int trials = 0;
    FL_NO_UNROLL
    for (int step = 0; step <= refinements; ++step, count = 4) {
      trials_.make(target, trials, count, [&](int i, int) {
        return step == 0 ? candidates_[order >> 4 * i & 7]
                         : step_from(trials_.mv(best.index), i, qpel);
      });
      trials += count;
      best = Warp::best(trials, [&](int i) {
        const Mv mv = trials_.mv(i);
        return trials_.cost(i) + costs.of_bits(own_bits(mv, mv_bits(mv, candidates_[median])) +
                                               bits_for_others(costs, mv));
      });
      if (best.index < trials - count) break;
    }
    const int distortion = trials_.cost(best.index);
    return {take_whole(costs, trials_.mv(best.index), distortion), distortion, trials};
  }

  /// How much more than `other` an mv may cost the neighbours: see bits_for_others().
  FL_CODE int more_bits_for_others(const Costs& costs, Mv mv, Mv other) const {
    return mv == other ? 0 : static_cast<int>(Warp::sum(6, [&](int i) {
      const Mv one = i < 3 ? mv : other;
      const int bits = bits_for_other(costs, i % 3 == 0 && one != candidates_[global],
                                      mv_bits(one, candidates_[global + i % 3]));
      return i < 3 ? bits : -bits;
    }));
  }

  /// Searches on for each quadrant, and then lets each partition of each type pick from all the mvs
  /// that were tried. Returns the cheapest mode, which may be the whole one.
  FL_CODE InterMode split(const MeTarget& target, const Costs& costs, const Whole& whole) {
    const Mv whole_mv = mvs_[0];
    int trials = whole.trials;
    // A key is 32 times a cost, plus the trial's number from 1, or 0 for the best so far. So that
    // one wins a tie, and otherwise the first.
    const auto keep_best = [&](int first, int count) {
      Warp::each(4 * count, [&](int i) {
        const int trial = first + i / 4;
        const int bits = mv_bits(trials_.mv(trial, i % 4), whole_mv);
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
    // An early exit: where quadrants move apart, the mvs tried for the whole nearly always show it.
    const int apart = Warp::sum(4, [&](int quadrant) { return quadrant_keys_[quadrant] / 32; });
    if (whole.distortion - apart <= costs.of_bits(min_split_gain)) return whole.mode;

    FL_NO_UNROLL
    for (int distance = fpel; distance >= qpel; distance /= 2) {
      trials_.make(target, trials, 4, [&](int i, int quadrant) {
        return step_from(quadrant_bests_[quadrant], i, distance);
      });
      keep_best(trials, 4);
    }
    if (Warp::sum(4, [&](int quadrant) { return quadrant_bests_[quadrant] != whole_mv; }) == 0)
      return whole.mode;
    trials_.make(target, trials, 4, [&](int i, int) { return quadrant_bests_[i]; });
    trials += 4;

    InterMode chosen = whole.mode;
    for (const MbType type : {MbType::p16x8, MbType::p8x16, MbType::p8x8}) {
      const InterMode tried = try_partitions(type, costs, trials);
      if (tried.cost >= chosen.cost) continue;
      chosen = tried;
      Warp::each(4, [&](int q) { mvs_[q] = cache_.mv_at(q % 2, q / 2); });
    }
    return chosen;
  }

 private:
  /// Where the mvs that are tried for the whole macroblock come from.
  enum Candidate { pskip, median, own, left, above, global, right, below };
  static constexpr int candidates = below + 1;
  static_assert(candidates + 4 * Parameters::max_qpel_refinements + 4 <= MvTrials::capacity);

  static constexpr int min_split_gain = 4 * one_bit;

  FL_CODE int own_bits(Mv mv, int mvd_bits) const {
    return (mv != candidates_[pskip]) * (mvd_bits + one_bit);
  }

  /// What an mv may cost the macroblocks whose mvp comes from it. On a smooth surface many mvs
  /// predict equally well. Without a common aim, the phases settle there on patches that disagree,
  /// and a quarter of the macroblocks cannot be skipped. The global mv is that aim.
  FL_CODE int bits_for_others(const Costs& costs, Mv mv) const {
    return bits_for_other(costs, mv != candidates_[global],
                          mv_bits(mv, candidates_[global]) + mv_bits(mv, candidates_[right]) +
                              mv_bits(mv, candidates_[below]));
  }

  static FL_CODE int bits_for_other(const Costs& costs, bool leaves_global, int mvd_bits) {
    return mvd_bits * (costs.thrifty ? 5 : 3) / 8 + (leaves_global ? GlobalBias * one_bit : 0);
  }

  FL_CODE InterMode take_whole(const Costs& costs, Mv mv, int satd) {
    set_mv(mv);
    const int bits = mv_bits(mv, candidates_[median]);
    return {MbType::p16x16, satd + costs.of_bits(own_bits(mv, bits)), bits};
  }

  /// Gives each partition in turn the best of the trials, and leaves the mvs in the cache.
  FL_CODE InterMode try_partitions(MbType type, const Costs& costs, int trials) {
    InterMode mode{type, 0, (type == MbType::p8x8 ? 5 : 3) * one_bit};
    mode.cost = costs.of_bits(mode.bits + one_bit);
    for (int index = 0; index < partitions_of(type); ++index) {
      const Partition part = partition_of(type, index);
      const Mv mvp = cache_.mvp(part);
      const Warp::Best best = Warp::best(trials, [&](int i) {
        int cost = costs.of_bits(mv_bits(trials_.mv(i), mvp));
        FL_UNROLL
        for (int quadrant = 0; quadrant < 4; ++quadrant)
          cost += part.covers(quadrant) ? trials_.cost(i, quadrant) : 0;
        return cost;
      });
      mode.cost += best.cost;
      mode.bits += mv_bits(trials_.mv(best.index), mvp);
      Warp::each(4, [&](int q) {
        if (part.covers(q)) cache_.mv_at(q % 2, q / 2) = trials_.mv(best.index);
      });
    }
    return mode;
  }

  union {
    MvTrials trials_;
    SadTrials sads_;
  };
  MvCache cache_;
  alignas(16) Mv candidates_[candidates];
  alignas(16) Mv mvs_[4];
  Mv quadrant_bests_[4];
  int quadrant_keys_[4];
};

}  // namespace fl::h264
