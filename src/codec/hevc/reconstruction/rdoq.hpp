#pragma once

#include <algorithm>

#include "codec/hevc/entropy/residual_contexts.hpp"
#include "codec/hevc/reconstruction/transform.hpp"

namespace fl::hevc {

/// What coding something gains over leaving it out, and the bits that it takes.
struct Gain {
  int net;  ///< The distortion that it removes, less the bits.
  int bits;

  static constexpr Gain of_bits(int bits) { return {-bits, bits}; }
  constexpr Gain operator+(Gain other) const { return {net + other.net, bits + other.bits}; }
  constexpr Gain operator-(Gain other) const { return {net - other.net, bits - other.bits}; }
};

/// What a group is worth to its TB.
struct GroupGains {
  Gain inner;    ///< If the TB's last coefficient is in a later group.
  Gain as_last;  ///< If it is this group's `last`.
  int8_t last;   ///< Below 0 if there is no level.
  bool coded;    ///< As an inner group.
};

/// Rate-distortion optimised quantisation (RDOQ) of one group. All groups of a TB are done at once,
/// so each goes by a guess of which others will be coded.
class GroupRdoq {
  static constexpr int one_step = 1 << Quantiser::fraction_bits;

 public:
  /// `coefficients` are in rows.
  FL_CODE GroupRdoq(const Group& group, const Costs& costs, int depth, const int16_t* coefficients)
      : group_(group),
        quantiser_(group, costs.qp(), depth),
        step_cost_(costs.of_a_step()),
        coefficients_(coefficients) {}

  struct Survey {
    int distortion;  ///< If nothing is coded.
    bool hopeful;    ///< Whether any level might be worth coding.
    TreeLevels::Peak likely;
  };

  FL_CODE Survey survey() const {
    int distortion = 0;
    int peak = 0;
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int steps = quantiser_.in_steps(coefficients_[i]);
      distortion += distortion_of(steps);
      peak = std::max(peak, steps);
    }
    return {distortion, peak >= one_step * 9 / 16,
            peak >= 2 * one_step       ? TreeLevels::greater
            : peak >= one_step * 7 / 8 ? TreeLevels::ones
                                       : TreeLevels::empty};
  }

  /// `neighbours` is as from Group::neighbours().
  FL_CODE GroupGains choose_levels(const BinRates& rates, bool hopeful, int neighbours,
                                   bool after_greater, int16_t* levels) const {
    const bool has_flag = group_.index() > 0;
    const int flag_ctx = coded_sub_block_ctx(group_, neighbours);
    const Gain left_out = Gain::of_bits(rates.of(flag_ctx, false));
    if (!hopeful && has_flag) return {left_out, {}, -1, false};

    LevelRates level_rates{rates, level_ctx_set(group_, after_greater)};
    Gain all{};
    GroupGains gains{{}, {-impossible, 0}, -1, false};
    FL_NO_UNROLL
    for (int n = 15; n >= 0; --n) {
      const int sig_ctx = sig_coeff_ctx(group_, neighbours, group_.coefficient(n));
      const int steps = quantiser_.in_steps(coefficient(n));
      const Gain significance = Gain::of_bits(rates.of(sig_ctx, true));
      Gain best = Gain::of_bits(rates.of(sig_ctx, false));
      int chosen = 0;
      const int nearest = (steps + one_step / 2) / one_step;
      for (int level = nearest; level >= std::max(nearest - 1, 1); --level) {
        Gain gain = significance + Gain::of_bits(level_rates.of(level));
        gain.net += distortion_of(steps) - distortion_of(steps - level * one_step);
        if (gain.net <= best.net) continue;
        best = gain;
        chosen = level;
      }
      levels[n] = static_cast<int16_t>(coefficient(n) < 0 ? -chosen : chosen);
      if (chosen > 0) {
        // The last coefficient has its position in place of its flag and of all after it.
        const Gain ending = Gain::of_bits(last_bits(rates, n)) - significance - all;
        if (ending.net > gains.as_last.net) gains = {{}, ending, static_cast<int8_t>(n), false};
        level_rates.pass(chosen);
      }
      all = all + best;
    }
    gains.as_last = gains.as_last + all;
    if (has_flag) all = all + Gain::of_bits(rates.of(flag_ctx, true));
    gains.coded = gains.last >= 0 && (!has_flag || all.net > left_out.net);
    gains.inner = gains.coded || !has_flag ? all : left_out;
    return gains;
  }

  /// Drops the levels after `end`.
  static FL_CODE TreeLevels::Peak finish(int end, int16_t* levels) {
    bool greater = false;
    FL_UNROLL
    for (int n = 15, passed = 0; n >= 0; --n) {
      if (n > end) levels[n] = 0;
      greater |= passed < flagged_levels && absolute(levels[n]) > 1;
      passed += levels[n] != 0 ? 1 : 0;
    }
    return greater ? TreeLevels::greater : TreeLevels::ones;
  }

 private:
  /// The bits of a level's magnitude and sign, which depend on the levels before it in the group.
  struct LevelRates {
    const BinRates& rates;
    int ctx_set;
    int passed = 0;
    int greater1_ctx = 1;
    int rice = 0;

    /// The least level that has a coeff_abs_level_remaining.
    FL_CODE int base() const { return passed >= flagged_levels ? 1 : greater1_ctx == 0 ? 2 : 3; }

    FL_CODE int of(int level) const {
      int bits = whole_bit;
      if (base() > 1) bits += rates.of(ctx::greater1_flag + 4 * ctx_set + greater1_ctx, level > 1);
      if (base() > 2 && level > 1) bits += rates.of(ctx::greater2_flag + ctx_set, level > 2);
      if (level >= base()) bits += whole_bit * GolombCode::remaining(level - base(), rice).length();
      return bits;
    }

    FL_CODE void pass(int level) {
      if (level >= base()) rice = next_rice(rice, level);
      greater1_ctx = next_greater1_ctx(greater1_ctx, level);
      ++passed;
    }
  };

  FL_CODE int coefficient(int n) const {
    const Point at = group_.coefficient(n);
    return coefficients_[4 * at.y + at.x];
  }

  /// A coefficient of 16 steps is always coded, so beyond that its size does not matter.
  FL_CODE int distortion_of(int error) const {
    const int bounded = std::min(absolute(error), 16 * one_step);
    return (bounded * bounded * step_cost_ + one_step * one_step / 2) >>
           2 * Quantiser::fraction_bits;
  }

  FL_CODE int last_bits(const BinRates& rates, int n) const {
    int bits = 0;
    binarise_last(
        group_, n, [&](int ctx_idx, bool bin) { bits += rates.of(ctx_idx, bin); },
        [&](int count, int) { bits += whole_bit * count; });
    return bits;
  }

  const Group& group_;
  Quantiser quantiser_;
  int step_cost_;
  const int16_t* coefficients_;
};

}  // namespace fl::hevc
