#pragma once

#include <algorithm>

#include "codec/hevc/entropy/contexts.hpp"
#include "codec/hevc/reconstruction/group.hpp"

/// How residual_coding() is binarised (9.3.3) and which contexts it takes (9.3.4.2), both for
/// writing it and for weighing it.
namespace fl::hevc {

/// So many levels of a group have a greater1_flag.
inline constexpr int flagged_levels = 8;

FL_CODE int coded_sub_block_ctx(const Group& group, int neighbours) {
  return ctx::coded_sub_block_flag + (neighbours != 0 ? 1 : 0) + (group.plane > 0 ? 2 : 0);
}

/// 9.3.4.2.5, for a place within the group.
FL_CODE int sig_coeff_ctx(const Group& group, int neighbours, Point at) {
  using CtxIdxMap = ImmediateTable<4, 0, 1, 4, 5, 2, 3, 4, 5, 6, 6, 8, 8, 7, 7, 8, 8>;
  const bool luma = group.plane == 0;
  const int first = ctx::sig_coeff_flag + (luma ? 0 : 27);
  if (group.log2 == 2) return first + CtxIdxMap::at(4 * at.y + at.x);
  if (group.index() + at.x + at.y == 0) return first;
  const int distance = neighbours == 0   ? (at.x + at.y + 1) / 2
                       : neighbours == 1 ? at.y
                       : neighbours == 2 ? at.x
                                         : 0;
  const int by_size = group.log2 > 3                         ? (luma ? 21 : 12)
                      : luma && group.scan != Scan::diagonal ? 15
                                                             : 9;
  return first + by_size + (luma && group.index() > 0 ? 3 : 0) + std::max(2 - distance, 0);
}

/// ctxSet (9.3.4.2.6), with those of chroma after the four of luma.
FL_CODE int level_ctx_set(const Group& group, bool after_greater) {
  return (group.plane > 0 ? 4 : group.index() > 0 ? 2 : 0) + (after_greater ? 1 : 0);
}

/// greater1Ctx after one more level.
FL_CODE int next_greater1_ctx(int greater1_ctx, int abs_level) {
  return abs_level > 1 || greater1_ctx == 0 ? 0 : std::min(greater1_ctx + 1, 3);
}

/// cRiceParam after a level that had a coeff_abs_level_remaining (9.3.3.11).
FL_CODE int next_rice(int rice, int abs_level) {
  return abs_level > 3 << rice ? std::min(rice + 1, 4) : rice;
}

/// Bypass bins: so many ones and a zero, and then the suffix.
struct GolombCode {
  int ones;
  int suffix_bits;
  int suffix;

  /// EGk (9.3.3.5).
  static FL_CODE GolombCode exponential(int value, int k) {
    const int suffix_bits = log2_of(value + (1 << k));
    return {suffix_bits - k, suffix_bits, value + (1 << k) - (1 << suffix_bits)};
  }

  /// coeff_abs_level_remaining (9.3.3.11).
  static FL_CODE GolombCode remaining(int value, int rice) {
    if (value < 4 << rice) return {value >> rice, rice, value & ((1 << rice) - 1)};
    GolombCode code = exponential(value - (4 << rice), rice + 1);
    code.ones += 4;
    return code;
  }

  constexpr int length() const { return ones + 1 + suffix_bits; }
};

/// The position of a TB's last coefficient (7.3.8.11), which is the `n`th of `group`. It calls
/// `bin(ctx_idx, value)` and `bypass(count, bits)`.
template <class Bin, class Bypass>
FL_CODE void binarise_last(const Group& group, int n, Bin bin, Bypass bypass) {
  const int x = 4 * group.at.x + group.coefficient(n).x;
  const int y = 4 * group.at.y + group.coefficient(n).y;
  const bool swapped = group.scan == Scan::vertical;
  const int log2 = group.log2;
  const int offset = group.plane > 0 ? 15 : 3 * (log2 - 2) + ((log2 - 1) >> 2);
  const int shift = group.plane > 0 ? log2 - 2 : (log2 + 1) >> 2;
  const auto suffix_bits = [](int value) { return value < 4 ? 0 : log2_of(value) - 1; };
  const auto write_prefix = [&](int first_ctx, int value) {
    const int prefix = 2 * suffix_bits(value) + (value >> suffix_bits(value));
    FL_NO_UNROLL
    for (int i = 0; i <= prefix && i < 2 * log2 - 1; ++i)
      bin(first_ctx + offset + (i >> shift), i < prefix);
  };
  const int first = swapped ? y : x;
  const int second = swapped ? x : y;
  write_prefix(ctx::last_sig_coeff_x_prefix, first);
  write_prefix(ctx::last_sig_coeff_y_prefix, second);
  bypass(suffix_bits(first), first);
  bypass(suffix_bits(second), second);
}

}  // namespace fl::hevc
