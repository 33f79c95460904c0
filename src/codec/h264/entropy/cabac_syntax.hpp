#pragma once

#include <algorithm>
#include <cstring>

#include "codec/h264/entropy/cabac_tables.hpp"
#include "codec/h264/entropy/cbp.hpp"
#include "codec/h264/entropy/neighbour_block.hpp"
#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"

namespace fl::h264 {

/// Turns one macroblock into tokens: its syntax (7.3.5), binarised (9.3.2), with each bin's context
/// (9.3.3.1). That needs its neighbours' decisions but nothing of the coder's state, so macroblocks
/// can be done in parallel. Without Write, the tokens are only counted.
template <bool Write>
class CabacSyntax {
 public:
  /// `mbs` and `coeff_levels` are those of the whole picture.
  FL_CODE CabacSyntax(const MbPosition& at, bool i_slice, const Macroblock* mbs,
                      const CoeffLevels* coeff_levels, Token* tokens)
      : at_(at),
        i_slice_(i_slice),
        mbs_(mbs),
        coeff_levels_(coeff_levels),
        mb_(mbs[at.index]),
        left_(at.has_left ? &mb_ - 1 : nullptr),
        top_(at.has_top ? &mb_ - at.mb_width : nullptr),
        tokens_(tokens) {}

  /// Writes one of the parts that TokenCounts names, and returns the number of tokens so far. They
  /// start with the end_of_slice_flag of the macroblock before. Those of I_PCM stop short of the
  /// terminating bin that comes before its samples.
  FL_CODE int write(int part) {
    if (part == 0) {
      if (left_ || top_) put(ctx::terminate, false);
      if (!i_slice_)
        put(ctx::mb_skip_flag + neighbours([](const Macroblock& n) { return !n.skipped; }),
            mb_.skipped);
      if (!mb_.skipped) write_macroblock_layer();
    }
    if (mb_.type != MbType::pcm) write_residual(part);
    return count_;
  }

 private:
  /// ctxBlockCat (Table 9-42).
  enum BlockCat { luma_dc, luma_ac, luma4x4, chroma_dc, chroma_ac, luma8x8 };

  FL_CODE void put(int ctx_idx, bool bin) {
    if constexpr (Write) tokens_[count_] = make_token(ctx_idx, bin);
    ++count_;
  }

  /// ctxIdxInc as condTermFlagA + top_weight * condTermFlagB (9.3.3.1.1).
  template <class Test>
  FL_CODE int neighbours(Test test, int top_weight = 1) const {
    return (left_ && test(*left_)) + top_weight * (top_ && test(*top_));
  }

  /// Up to the residual.
  FL_CODE void write_macroblock_layer() {
    const bool intra16x16 = mb_.type == MbType::intra16x16;
    mb_.is_intra() ? write_intra_mb_type() : write_inter_mb_type();
    if (mb_.type == MbType::pcm) return;
    mb_.is_intra() ? write_intra_pred_modes() : write_mvds();
    if (!intra16x16) write_cbp();
    if (!mb_.is_intra() && (mb_.cbf & Macroblock::luma_blocks) != 0)
      write_transform_size_8x8_flag();
    if (mb_.cbf != 0 || intra16x16) put(ctx::mb_qp_delta, false);
  }

  /// The bins of Table 9-36, with the ctxIdxInc of Table 9-39. I_PCM stops after the first.
  FL_CODE void write_intra_mb_type() {
    const auto ctx_idx = [&](int inc_in_i, int inc_in_p) {
      return i_slice_ ? ctx::mb_type_i + inc_in_i : ctx::mb_type_p_suffix + inc_in_p;
    };
    const auto not_i_nxn = [](const Macroblock& n) { return n.type != MbType::intra8x8; };
    if (!i_slice_) put(ctx::mb_type_p_prefix, true);
    put(i_slice_ ? ctx::mb_type_i + neighbours(not_i_nxn) : ctx::mb_type_p_suffix, not_i_nxn(mb_));
    if (mb_.type != MbType::intra16x16) return;
    put(ctx::terminate, false);
    put(ctx_idx(3, 1), cbp_luma_bit(mb_, 0));
    put(ctx_idx(4, 2), cbp_chroma(mb_) > 0);
    if (cbp_chroma(mb_) > 0) put(ctx_idx(5, 2), cbp_chroma(mb_) == 2);
    put(ctx_idx(6, 3), mb_.intra_pred_modes[0] & 2);
    put(ctx_idx(7, 3), mb_.intra_pred_modes[0] & 1);
  }

  /// Tables 9-37 and 9-38. Each sub_mb_type is P_L0_8x8.
  FL_CODE void write_inter_mb_type() {
    const bool halved = partitions_of(mb_.type) == 2;
    put(ctx::mb_type_p_prefix, false);
    put(ctx::mb_type_p_prefix + 1, halved);
    put(ctx::mb_type_p_prefix + (halved ? 3 : 2),
        mb_.type == MbType::p16x8 || mb_.type == MbType::p8x8);
    for (int i = 0; i < 4 && mb_.type == MbType::p8x8; ++i) put(ctx::sub_mb_type, true);
  }

  FL_CODE void write_transform_size_8x8_flag() {
    put(ctx::transform_size_8x8_flag +
            neighbours([](const Macroblock& n) { return n.transform_8x8; }),
        mb_.transform_8x8);
  }

  FL_CODE void write_intra_pred_modes() {
    if (mb_.type == MbType::intra8x8) {
      write_transform_size_8x8_flag();
      NeighbourModes neighbours{};
      for (int i = 0; i < NeighbourModes::tasks; ++i) neighbours.fetch(mbs_, at_, i);
      for (int quadrant = 0; quadrant < 4; ++quadrant) {
        const int mpm = neighbours.most_probable(mb_.intra_pred_modes, quadrant);
        const int mode = mb_.intra_pred_modes[quadrant];
        put(ctx::prev_intra8x8_pred_mode_flag, mode == mpm);
        for (int bit = 0; bit < 3 && mode != mpm; ++bit)
          put(ctx::rem_intra8x8_pred_mode, (mode - (mode > mpm)) >> bit & 1);
      }
    }
    put(ctx::intra_chroma_pred_mode +
            neighbours([](const Macroblock& n) { return n.intra_chroma_pred_mode != 0; }),
        mb_.intra_chroma_pred_mode > 0);
    for (int i = 1; i <= mb_.intra_chroma_pred_mode && i < 3; ++i)
      put(ctx::intra_chroma_pred_mode + 3, mb_.intra_chroma_pred_mode > i);
  }

  FL_CODE void write_mvds() {
    for (int index = 0; index < partitions_of(mb_.type); ++index) {
      const int q = partition_of(mb_.type, index).first_quadrant();
      const Macroblock* const mb_a = q % 2 == 1 ? &mb_ : left_;
      const Macroblock* const mb_b = q >= 2 ? &mb_ : top_;
      const Mv a = mb_a ? mb_a->mvds[q ^ 1] : Mv{0, 0};
      const Mv b = mb_b ? mb_b->mvds[q ^ 2] : Mv{0, 0};
      write_mvd(ctx::mvd_x, mb_.mvds[q].x(), absolute(a.x()) + absolute(b.x()));
      write_mvd(ctx::mvd_y, mb_.mvds[q].y(), absolute(a.y()) + absolute(b.y()));
    }
  }

  /// One component, as UEG3 (9.3.2.3) with the contexts of 9.3.3.1.1.7.
  FL_CODE void write_mvd(int ctx_idx, int value, int neighbours_abs_mvd) {
    constexpr int u_coff = 9;
    const int abs_mvd = absolute(value);
    put(ctx_idx + (neighbours_abs_mvd >= 3) + (neighbours_abs_mvd > 32), abs_mvd > 0);
    for (int i = 1; i <= abs_mvd && i < u_coff; ++i) put(ctx_idx + 2 + std::min(i, 4), abs_mvd > i);
    if (abs_mvd >= u_coff) write_egk(abs_mvd - u_coff, 3);
    if (abs_mvd > 0) put(ctx::bypass, value < 0);
  }

  /// The Exp-Golomb suffix of UEGk (9.3.2.3), in bypass bins.
  FL_CODE void write_egk(int value, int order) {
    for (; value >= 1 << order; value -= 1 << order++) put(ctx::bypass, true);
    put(ctx::bypass, false);
    while (order-- > 0) put(ctx::bypass, value >> order & 1);
  }

  FL_CODE void write_cbp() {
    for (int q = 0; q < 4; ++q) {
      const Macroblock* const mb_a = q % 2 == 1 ? &mb_ : left_;
      const Macroblock* const mb_b = q >= 2 ? &mb_ : top_;
      put(ctx::cbp_luma + (mb_a && !cbp_luma_bit(*mb_a, q ^ 1)) +
              2 * (mb_b && !cbp_luma_bit(*mb_b, q ^ 2)),
          cbp_luma_bit(mb_, q));
    }
    for (int i = 0; i < 2 && i <= cbp_chroma(mb_); ++i) {
      put(ctx::cbp_chroma + 4 * i +
              neighbours([&](const Macroblock& n) { return cbp_chroma(n) > i; }, 2),
          cbp_chroma(mb_) > i);
    }
  }

  /// 7.3.5.3. One loop serves every kind of block, so that threads stay together.
  FL_CODE void write_residual(int part) {
    const bool intra16x16 = mb_.type == MbType::intra16x16;
    // A bit for each block to write, in coding order: the luma DC, 16 luma blocks, two chroma DCs
    // and eight chroma blocks.
    uint32_t due = intra16x16;
    if (const int q = part - 1; part == TokenCounts::parts - 1) {
      due = (cbp_chroma(mb_) == 2 ? 0b1111'1111'11 : 0b11 * cbp_chroma(mb_)) << 17;
    } else if (q >= 0) {
      due = cbp_luma_bit(mb_, q) ? (mb_.transform_8x8 ? 0b0001 : 0b1111) << 1 << 4 * q : 0;
    }
    for (; due != 0; due &= due - 1) {
      const int place = lowest_bit(due);
      const BlockCat luma = intra16x16 ? luma_ac : mb_.transform_8x8 ? luma8x8 : luma4x4;
      const BlockCat cat = place == 0   ? luma_dc
                           : place < 17 ? luma
                           : place < 19 ? chroma_dc
                                        : chroma_ac;
      const int block = place == 0   ? 0
                        : place < 17 ? place - 1
                        : place < 19 ? 16 + 4 * (place - 17)
                                     : place - 3;
      if (cat == luma8x8 || write_coded_block_flag(cat, block)) write_residual_block(cat, block);
    }
  }

  FL_CODE bool write_coded_block_flag(BlockCat cat, int block) {
    int bit = cat == luma_dc ? Macroblock::luma_dc : Macroblock::chroma_dc + (block - 16) / 4;
    int bit_a = bit;
    int bit_b = bit;
    const Macroblock* mb_a = left_;
    const Macroblock* mb_b = top_;
    if (cat != luma_dc && cat != chroma_dc) {
      const NeighbourBlock left = NeighbourBlock::left_of(block);
      const NeighbourBlock top = NeighbourBlock::above(block);
      bit = block;
      bit_a = left.block;
      bit_b = top.block;
      if (!left.outside) mb_a = &mb_;
      if (!top.outside) mb_b = &mb_;
    }
    const auto cbf_of = [&](const Macroblock* of, int which) -> int {
      return of ? of->cbf >> which & 1 : mb_.is_intra();
    };
    put(ctx::coded_block_flag + 4 * cat + cbf_of(mb_a, bit_a) + 2 * cbf_of(mb_b, bit_b),
        cbf_of(&mb_, bit));
    return cbf_of(&mb_, bit);
  }

  /// A bit for each of `count` coefficients that is not 0. They must start on a block.
  static FL_CODE uint64_t significance(const int16_t* levels, int count) {
    uint64_t significant = 0;
    FL_NO_UNROLL
    for (int first = 0; first < count; first += 16) {
      int16_t block[16];
      std::memcpy(block, __builtin_assume_aligned(levels + first, 16), sizeof block);
      uint32_t found = 0;
      FL_UNROLL
      for (int i = 0; i < 16; ++i) found |= block[i] != 0 ? 1 << i : 0;
      significant |= uint64_t{found} << first;
    }
    return significant;
  }

  FL_CODE void write_residual_block(BlockCat cat, int block) {
    const bool dc = cat == luma_dc || cat == chroma_dc;
    const bool ac = cat == luma_ac || cat == chroma_ac;
    const int count = cat == luma8x8 ? 64 : cat == chroma_dc ? 4 : 16;
    const int16_t* const levels = &coeff_levels_[at_.index].values[16 * block];
    uint64_t significant = dc ? 0 : significance(levels, count) >> ac;
    for (int i = 0; i < count && dc; ++i) significant |= uint64_t{levels[16 * i] != 0} << i;
    write_significance_map(cat, significant, count - ac);
    write_coeff_levels(cat, significant, levels + ac, dc ? 16 : 1);
  }

  /// significant_coeff_flag and last_significant_coeff_flag. The block's final place has neither.
  FL_CODE void write_significance_map(BlockCat cat, uint64_t significant, int max_num_coeff) {
    const int last = highest_bit(significant);
    const int flagged = std::min(last + 1, max_num_coeff - 1);
    if constexpr (!Write) {
      count_ += flagged + count_bits(significant) - (flagged == last);
      return;
    }
    const int offset = SignificanceCatOffset::at(cat);
    const bool is_8x8 = cat == luma8x8;
    for (int i = 0; i < flagged; ++i, significant >>= 1) {
      put(is_8x8 ? ctx::significant_coeff_flag_8x8 + sig_ctx_idx_inc_8x8[i]
                 : ctx::significant_coeff_flag + offset + i,
          significant & 1);
      // Only a significant coefficient has a last flag, but writing it and taking it back is
      // quicker than a branch. The tokens that follow overwrite it, so it needs no room of its own.
      put(is_8x8 ? ctx::last_significant_coeff_flag_8x8 + last_ctx_idx_inc_8x8[i]
                 : ctx::last_significant_coeff_flag + offset + i,
          i == last);
      count_ -= !(significant & 1);
    }
  }

  /// coeff_abs_level_minus1, as UEG0 with the contexts of 9.3.3.1.3, and coeff_sign_flag.
  FL_CODE void write_coeff_levels(BlockCat cat, uint64_t significant, const int16_t* levels,
                                  int step) {
    constexpr int u_coff = 14;
    const int first_ctx_idx = cat == luma8x8
                                  ? ctx::coeff_abs_level_minus1_8x8
                                  : ctx::coeff_abs_level_minus1 + AbsLevelCatOffset::at(cat);
    for (int num_eq1 = 0, num_gt1 = 0; significant != 0;) {
      const int place = highest_bit(significant);
      significant ^= uint64_t{1} << place;
      const int level = levels[place * step];
      const int abs_level_minus1 = absolute(level) - 1;
      put(first_ctx_idx + (num_gt1 > 0 ? 0 : std::min(1 + num_eq1, 4)), abs_level_minus1 > 0);
      const int ctx_idx = first_ctx_idx + 5 + std::min(num_gt1, cat == chroma_dc ? 3 : 4);
      FL_NO_UNROLL
      for (int k = 1; k <= std::min(abs_level_minus1, u_coff - 1); ++k)
        put(ctx_idx, abs_level_minus1 > k);
      if (abs_level_minus1 >= u_coff) write_egk(abs_level_minus1 - u_coff, 0);
      put(ctx::bypass, level < 0);
      abs_level_minus1 > 0 ? ++num_gt1 : ++num_eq1;
    }
  }

  MbPosition at_;
  bool i_slice_;
  const Macroblock* mbs_;
  const CoeffLevels* coeff_levels_;
  const Macroblock& mb_;
  const Macroblock* left_;
  const Macroblock* top_;
  Token* tokens_;
  int count_ = 0;
};

}  // namespace fl::h264
