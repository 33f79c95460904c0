#pragma once

#include <algorithm>

#include "codec/hevc/reconstruction/transform.hpp"

namespace fl::hevc {

/// What coding something gains over leaving it out, and the bits that it takes.
struct Gain {
  int net;  ///< The distortion that it removes, less the bits.
  int bits;

  static constexpr Gain of_bits(int bits) { return {-bits, bits}; }
  constexpr Gain operator+(Gain other) const { return {net + other.net, bits + other.bits}; }
};

/// What a group is worth to its TB.
struct GroupWorth {
  /// So that a TB's gains add up to less than `impossible`. What a group gains beyond it is taken
  /// off its `bare` too.
  static constexpr int most = 1 << 17;

  int bare;       ///< The distortion if nothing is coded.
  Gain inner;     ///< If the TB's last coefficient is in a later group.
  Gain as_last;   ///< If it is this group's `last`.
  int8_t last;    ///< Below 0 if there is no level.
  bool is_coded;  ///< As an inner group.
};

/// The bits that a group will take. CABAC's contexts come to reflect how crowded it is, so they are
/// estimated from that.
struct GroupRates {
  static constexpr int least_for_a_level = whole_bit * 9 / 4;  ///< Beyond those of a 0.
  static constexpr int next_level = tenths_of_a_bit(12);       ///< From 1 up.

  int zero;
  int one;     ///< With its sign.
  int growth;  ///< For each factor of root 2 in a level.
  int flag;    ///< coded_sub_block_flag, if it is 1.
  int ending;  ///< The last position, less the flag that it spares, if that is the group's corner,
  int across;  ///< and what each step from there adds.
  int down;

  /// `crowd` coefficients are large enough for a level.
  FL_CODE GroupRates(const Group& group, int crowd)
      : zero(whole_bit / 4 + crowd * 5 / 2),
        one(tenths_of_a_bit(24) + small_quotient(tenths_of_a_bit(125), crowd + 4)),
        growth(tenths_of_a_bit(14) - crowd),
        flag(group.index() > 0 ? whole_bit * (3 + 2 * std::min(group.at.x + group.at.y, 5)) / 4
                               : 0),
        ending(of_coordinate(group.at.x) + of_coordinate(group.at.y) +
               whole_bit * (group.log2 - 4) / 4),
        across(group.at.x == 0 ? tenths_of_a_bit(9) : 0),
        down(group.at.y == 0 ? tenths_of_a_bit(9) : 0) {}

  /// The first group has no flag, and sends all its zeros.
  static FL_CODE int left_out(const Group& group) {
    return group.index() > 0 ? whole_bit * 3 / 4 : tenths_of_a_bit(32);
  }

 private:
  static FL_CODE int of_coordinate(int group) {
    return group == 0 ? 0 : tenths_of_a_bit(53) + tenths_of_a_bit(16) * log2_of(group * group);
  }
};

/// Rate-distortion optimised quantisation (RDOQ) of a group alone, so that all those of a TB can be
/// done at once. Every scan is weighed as the diagonal one.
class Rdoq {
 public:
  Rdoq() = default;
  FL_CODE explicit Rdoq(const Costs& costs)
      : step_cost_(costs.of_a_step()),
        error_for_a_bit_(small_quotient(16 * one_step * one_step, step_cost_)) {}

  /// The levels are in the order of the diagonal scan. They mean nothing if there is no `last`.
  FL_CODE GroupWorth quantise(const Group& group, const Quantiser& quantiser,
                              const Tile& coefficients, int16_t* levels) const {
    const int hopeful = one_step / 2 + as_error(GroupRates::least_for_a_level) / (2 * one_step);
    int steps[16];
    int error = 0;
    int crowd = 0;
    FL_UNROLL
    for (int n = 0; n < 16; ++n) {
      steps[n] = quantiser.in_steps(coefficient(coefficients, n), group.log2);
      error += error_of(steps[n]);
      crowd += steps[n] >= hopeful ? 1 : 0;
    }
    const Gain left_out = Gain::of_bits(GroupRates::left_out(group));
    GroupWorth worth{cost_of(error), left_out, {}, -1, false};
    if (crowd == 0) return worth;
    const GroupRates rates(group, crowd);
    const Choice choice = choose_levels(rates, coefficients, steps, levels);
    if (choice.significant == 0) return worth;

    const auto bits_up_to = [&](int n) {
      const int count = count_bits(choice.significant & ((2U << n) - 1));
      return count * rates.one + (n + 1 - count) * rates.zero + choice.growths * rates.growth;
    };
    const int last = choice.best_end & 15;
    const Point end = diagonal_coefficient(last);
    const Gain coded = Gain{cost_of(choice.gain), bits_up_to(15)} + Gain::of_bits(rates.flag);
    worth.last = static_cast<int8_t>(last);
    worth.is_coded = coded.net > left_out.net;
    worth.inner = worth.is_coded ? coded : left_out;
    worth.as_last = Gain{cost_of(choice.best_end >> 4),
                         bits_up_to(last) + rates.across * end.x + rates.down * end.y} +
                    Gain::of_bits(rates.ending);
    const int excess = std::max(worth.as_last.net - GroupWorth::most, 0);
    worth.bare -= excess;
    worth.inner.net -= excess;
    worth.as_last.net -= excess;
    return worth;
  }

 private:
  static constexpr int one_step = 1 << Quantiser::fraction_bits;

  /// Gains are in the units of error_of(), less the error that the bits are worth.
  struct Choice {
    uint32_t significant = 0;  ///< A bit for each level that is not 0.
    int growths = 0;
    int gain = 0;
    int best_end = INT32_MIN;  ///< The best gain if the TB ends early, and below it that place.
  };

  static FL_CODE int coefficient(const Tile& coefficients, int n) {
    return coefficients[diagonal_coefficient(n).y][diagonal_coefficient(n).x];
  }

  /// It has no branch, so that a thread works on many coefficients at once.
  FL_CODE Choice choose_levels(const GroupRates& rates, const Tile& coefficients,
                               const int (&steps)[16], int16_t* levels) const {
    const int zero = as_error(rates.zero);
    const int one = as_error(rates.one);
    const int growth = as_error(rates.growth);
    const int across = as_error(rates.across);
    const int down = as_error(rates.down);
    const int rounding = one_step / 2 - as_error(GroupRates::next_level) / (2 * one_step);
    Choice choice;
    int chosen[16];
    FL_UNROLL
    for (int n = 0; n < 16; ++n) {
      const int level = std::max((steps[n] + rounding) >> Quantiser::fraction_bits, 1);
      const int left = steps[n] - level * one_step;
      const int growths = log2_of(level * level);
      const int gain = error_of(steps[n]) - left * left - one - growth * growths;
      const bool keeps = gain > -zero;
      choice.significant |= keeps ? 1U << n : 0;
      choice.growths += growths;
      choice.gain += keeps ? gain : -zero;
      const Point at = diagonal_coefficient(n);
      const int end = (choice.gain - across * at.x - down * at.y) * 16 + n;
      choice.best_end = std::max(choice.best_end, keeps ? end : INT32_MIN);
      chosen[n] = !keeps ? 0 : coefficient(coefficients, n) < 0 ? -level : level;
    }
    FL_UNROLL
    for (int n = 0; n < 16; n += 4) store_quad(chosen + n, levels + n);
    return choice;
  }

  /// A coefficient of 16 steps is always coded, so beyond that its size does not matter.
  static FL_CODE int error_of(int steps) {
    const int bounded = std::min(steps, 16 * one_step);
    return bounded * bounded;
  }

  FL_CODE int cost_of(int error) const {
    return (error >> 4) * step_cost_ >> (2 * Quantiser::fraction_bits - 4);
  }
  FL_CODE int as_error(int bits) const { return bits * error_for_a_bit_ >> 4; }

  int step_cost_;
  int error_for_a_bit_;  ///< In sixteenths, for the unit of costs.
};

}  // namespace fl::hevc
