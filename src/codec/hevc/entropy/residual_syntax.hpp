#pragma once

#include "codec/hevc/entropy/token_writer.hpp"

namespace fl::hevc {

/// coded_sub_block_flag and sig_coeff_flag, or the last position in their place.
template <class Writer>
FL_CODE void write_significance(Writer& out, const Group& group, const TreeLevels& tree,
                                uint32_t significant, bool is_last) {
  const int neighbours =
      group.neighbours([&](int slot) { return tree.peaks[slot] != TreeLevels::empty; });
  const bool has_flag = !is_last && group.index() > 0;
  if (has_flag) out.bin(coded_sub_block_ctx(group, neighbours), significant != 0);
  if (has_flag && significant == 0) return;
  if (is_last) {
    binarise_last(
        group, log2_of(significant), [&](int ctx_idx, bool bin) { out.bin(ctx_idx, bin); },
        [&](int count, int bits) { out.bypass(count, bits); });
  }
  const int lowest = has_flag && significant == 1 ? 1 : 0;  // The flag implies a lone DC.
  for (int n = is_last ? log2_of(significant) - 1 : 15; n >= lowest; --n)
    out.bin(sig_coeff_ctx(group, neighbours, group.coefficient(n)), (significant >> n & 1) != 0);
}

/// The magnitudes and signs of the levels that are `significant`.
template <class Writer>
FL_CODE void write_levels(Writer& out, const int16_t* levels, uint32_t significant, int ctx_set) {
  const auto each_level = [&](auto task) {
    int passed = 0;
    for (uint32_t rest = significant; rest != 0; rest ^= 1U << log2_of(rest))
      task(passed++, levels[log2_of(rest)]);
  };
  int greater1_ctx = 1;
  int first_greater = 0;
  uint32_t signs = 0;
  each_level([&](int passed, int level) {
    signs = 2 * signs + (level < 0 ? 1 : 0);
    if (passed >= flagged_levels) return;
    out.bin(ctx::greater1_flag + 4 * ctx_set + greater1_ctx, absolute(level) > 1);
    if (greater1_ctx > 0 && absolute(level) > 1) first_greater = absolute(level);
    greater1_ctx = next_greater1_ctx(greater1_ctx, absolute(level));
  });
  if (first_greater > 0) out.bin(ctx::greater2_flag + ctx_set, first_greater > 2);
  out.bypass(count_bits(significant), signs);

  int rice = 0;
  bool after_greater = false;
  each_level([&](int passed, int level) {
    const int base = passed >= flagged_levels ? 1 : after_greater ? 2 : 3;
    after_greater |= absolute(level) > 1;
    if (absolute(level) < base) return;
    out.golomb(GolombCode::remaining(absolute(level) - base, rice));
    rice = next_rice(rice, absolute(level));
  });
}

/// One group's part of residual_coding() (7.3.8.11), in a TB that has levels.
template <class Writer>
FL_CODE void write_group(Writer& out, const Group& group, const TreeLevels& tree) {
  int before = group.slot - 1;  // The last group with levels that was written.
  while (before >= group.first_slot && tree.peaks[before] == TreeLevels::empty) --before;
  const bool is_last = before < group.first_slot;
  const int16_t* const levels = tree.levels[group.slot];
  uint32_t significant = 0;
  if (tree.peaks[group.slot] != TreeLevels::empty) {
    FL_UNROLL
    for (int n = 0; n < 16; ++n) significant |= levels[n] != 0 ? 1U << n : 0;
  }
  if (is_last && significant == 0) return;
  write_significance(out, group, tree, significant, is_last);
  if (significant == 0) return;
  write_levels(out, levels, significant,
               level_ctx_set(group, !is_last && tree.peaks[before] == TreeLevels::greater));
}

}  // namespace fl::hevc
