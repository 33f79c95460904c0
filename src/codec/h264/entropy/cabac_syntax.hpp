#pragma once

#include "codec/common/cabac_contexts.hpp"
#include "codec/h264/entropy/cbp.hpp"
#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"

namespace fl::h264 {

/// Turns one macroblock into tokens: its syntax (7.3.5), binarised (9.3.2), with each bin's context
/// (9.3.3.1). That needs its neighbours' decisions but nothing of the coder's state, so macroblocks
/// can be done side by side. Without Write, the tokens are only counted.
template <bool Write>
class CabacSyntax {
 public:
  FL_CODE CabacSyntax(const Job& job, int index, Token* tokens)
      : job_(job),
        at_(job, index),
        mb_(job.blocks[index]),
        left_(at_.has_left ? &mb_ - 1 : nullptr),
        top_(at_.has_top ? &mb_ - job.mb_width : nullptr),
        tokens_(tokens) {}

  /// Returns the number of tokens. They start with the end_of_slice_flag of the macroblock before.
  /// Those of I_PCM stop short of the terminating bin that comes before its samples.
  FL_CODE int write() {
    if (left_ || top_) put(ctx_terminate, false);
    if (!job_.key)
      put(11 + neighbours([](const Macroblock& n) { return !n.skipped; }), mb_.skipped);
    if (!mb_.skipped) write_macroblock_layer();
    return count_;
  }

 private:
  /// ctxBlockCat.
  enum BlockCat { luma_dc, luma_ac, luma4x4, chroma_dc, chroma_ac, luma8x8 };

  FL_CODE void put(int ctx_idx, bool bin) {
    if constexpr (Write) tokens_[count_] = make_token(ctx_idx, bin);
    ++count_;
  }

  template <class Test>
  FL_CODE int neighbours(Test test, int top_weight = 1) const {
    return (left_ && test(*left_)) + top_weight * (top_ && test(*top_));
  }

  FL_CODE void write_macroblock_layer() {
    const bool intra16x16 = mb_.type == MbType::intra16x16;
    mb_.is_intra() ? write_intra_mb_type() : write_inter_mb_type();
    if (mb_.type == MbType::pcm) return;
    mb_.is_intra() ? write_intra_pred_modes() : write_mvds();
    if (!intra16x16) write_cbp();
    if (!mb_.is_intra() && (mb_.cbf & 0xffff) != 0) write_transform_size_8x8_flag();
    if (mb_.cbf == 0 && !intra16x16) return;
    put(60, false);  // mb_qp_delta
    write_residual();
  }

  FL_CODE void write_intra_mb_type() {
    const bool key = job_.key;
    if (!key) put(14, true);
    put(key ? 3 + neighbours([](const Macroblock& n) { return n.type != MbType::intra8x8; }) : 17,
        mb_.type != MbType::intra8x8);
    if (mb_.type != MbType::intra16x16) return;
    put(ctx_terminate, false);
    put(key ? 6 : 18, cbp_luma_bit(mb_, 0));
    put(key ? 7 : 19, cbp_chroma(mb_) > 0);
    if (cbp_chroma(mb_) > 0) put(key ? 8 : 19, cbp_chroma(mb_) == 2);
    put(key ? 9 : 20, mb_.intra_pred_modes[0] & 2);
    put(key ? 10 : 20, mb_.intra_pred_modes[0] & 1);
  }

  FL_CODE void write_inter_mb_type() {
    const bool halved = partitions_of(mb_.type) == 2;
    put(14, false);
    put(15, halved);
    put(halved ? 17 : 16, mb_.type == MbType::p16x8 || mb_.type == MbType::p8x8);
    for (int i = 0; i < 4 && mb_.type == MbType::p8x8; ++i) put(21, true);  // Not divided further.
  }

  FL_CODE void write_transform_size_8x8_flag() {
    put(399 + neighbours([](const Macroblock& n) { return n.transform_8x8; }), mb_.transform_8x8);
  }

  FL_CODE void write_intra_pred_modes() {
    if (mb_.type == MbType::intra8x8) {
      write_transform_size_8x8_flag();
      for (int quadrant = 0; quadrant < 4; ++quadrant) {
        const int mpm = most_probable_mode(job_, at_, mb_.intra_pred_modes, quadrant);
        const int mode = mb_.intra_pred_modes[quadrant];
        put(68, mode == mpm);
        for (int bit = 0; bit < 3 && mode != mpm; ++bit) put(69, (mode - (mode > mpm)) >> bit & 1);
      }
    }
    put(64 + neighbours([](const Macroblock& n) { return n.intra_chroma_pred_mode != 0; }),
        mb_.intra_chroma_pred_mode > 0);
    for (int i = 1; i <= mb_.intra_chroma_pred_mode && i < 3; ++i)
      put(67, mb_.intra_chroma_pred_mode > i);
  }

  FL_CODE void write_mvds() {
    for (int index = 0; index < partitions_of(mb_.type); ++index) {
      const int q = partition_of(mb_.type, index).first_quadrant();
      const Macroblock* const beside = q % 2 == 1 ? &mb_ : left_;
      const Macroblock* const above = q >= 2 ? &mb_ : top_;
      const Mv a = beside ? beside->mvds[q ^ 1] : Mv{0, 0};
      const Mv b = above ? above->mvds[q ^ 2] : Mv{0, 0};
      write_mvd(40, mb_.mvds[q].x, absolute(a.x) + absolute(b.x));
      write_mvd(47, mb_.mvds[q].y, absolute(a.y) + absolute(b.y));
    }
  }

  FL_CODE void write_mvd(int ctx_idx, int value, int neighbours_abs_mvd) {
    constexpr int u_coff = 9;
    const int abs_mvd = absolute(value);
    put(ctx_idx + (neighbours_abs_mvd >= 3) + (neighbours_abs_mvd > 32), abs_mvd > 0);
    for (int i = 1; i <= abs_mvd && i < u_coff; ++i) put(ctx_idx + 2 + std::min(i, 4), abs_mvd > i);
    if (abs_mvd >= u_coff) write_egk(abs_mvd - u_coff, 3);
    if (abs_mvd > 0) put(ctx_bypass, value < 0);
  }

  /// 9.3.2.3.
  FL_CODE void write_egk(int value, int order) {
    for (; value >= 1 << order; value -= 1 << order++) put(ctx_bypass, true);
    put(ctx_bypass, false);
    while (order-- > 0) put(ctx_bypass, value >> order & 1);
  }

  FL_CODE void write_cbp() {
    for (int q = 0; q < 4; ++q) {
      const Macroblock* const beside = q % 2 == 1 ? &mb_ : left_;
      const Macroblock* const above = q >= 2 ? &mb_ : top_;
      put(73 + (beside && !cbp_luma_bit(*beside, q ^ 1)) +
              2 * (above && !cbp_luma_bit(*above, q ^ 2)),
          cbp_luma_bit(mb_, q));
    }
    for (int i = 0; i < 2 && i <= cbp_chroma(mb_); ++i) {
      put(77 + 4 * i + neighbours([&](const Macroblock& n) { return cbp_chroma(n) > i; }, 2),
          cbp_chroma(mb_) > i);
    }
  }

  /// 7.3.5.3. One loop serves every kind of block, so that threads stay together.
  FL_CODE void write_residual() {
    const bool intra16x16 = mb_.type == MbType::intra16x16;
    // In coding order: the luma DC, 16 luma blocks, two chroma DCs and eight chroma blocks.
    uint32_t due = intra16x16;
    for (int q = 0; q < 4; ++q)
      due |= cbp_luma_bit(mb_, q) ? (mb_.transform_8x8 ? 2 : 30) << 4 * q : 0;
    due |= (cbp_chroma(mb_) == 2 ? 0x3ff : 3 * cbp_chroma(mb_)) << 17;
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
    int bit_beside = bit;
    int bit_above = bit;
    const Macroblock* beside = left_;
    const Macroblock* above = top_;
    if (cat != luma_dc && cat != chroma_dc) {
      const NeighbourBlock left = NeighbourBlock::left_of(block);
      const NeighbourBlock top = NeighbourBlock::above(block);
      bit = block;
      bit_beside = left.block;
      bit_above = top.block;
      if (!left.outside) beside = &mb_;
      if (!top.outside) above = &mb_;
    }
    const auto flag = [&](const Macroblock* of, int which) -> int {
      return of ? of->cbf >> which & 1 : mb_.is_intra();
    };
    put(85 + 4 * cat + flag(beside, bit_beside) + 2 * flag(above, bit_above), flag(&mb_, bit));
    return flag(&mb_, bit);
  }

  /// A bit for each level that is not zero, of `count` that start on a block.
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
    const int16_t* const levels = &job_.levels[at_.index].values[16 * block];
    uint64_t significant = dc ? 0 : significance(levels, count) >> ac;
    for (int i = 0; i < count && dc; ++i) significant |= uint64_t{levels[16 * i] != 0} << i;
    write_significance_map(cat, significant, count - ac);
    write_coeff_levels(cat, significant, levels + ac, dc ? 16 : 1);
  }

  /// Which levels are there. Nothing is said of the block's final place.
  FL_CODE void write_significance_map(BlockCat cat, uint64_t significant, int max_num_coeff) {
    const int last = highest_bit(significant);
    const int told = std::min(last + 1, max_num_coeff - 1);
    if constexpr (!Write) {
      count_ += told + count_bits(significant) - (told == last);
      return;
    }
    // ctxBlockCatOffset (Table 9-40), a byte for each category.
    const int offset = uint64_t{0x2f'2c'1d'0f'00} >> 8 * cat & 0xff;
    const bool large = cat == luma8x8;
    for (int i = 0; i < told; ++i, significant >>= 1) {
      put(large ? 402 + sig_ctx_idx_inc_8x8[i] : 105 + offset + i, significant & 1);
      // Taking this back is quicker than a branch. The sizes that follow leave room for it.
      put(large ? 417 + last_ctx_idx_inc_8x8[i] : 166 + offset + i, i == last);
      count_ -= !(significant & 1);
    }
  }

  FL_CODE void write_coeff_levels(BlockCat cat, uint64_t significant, const int16_t* levels,
                                  int step) {
    constexpr int u_coff = 14;
    const int first_ctx_idx =
        cat == luma8x8 ? 426 : 227 + (uint64_t{0x27'1e'14'0a'00} >> 8 * cat & 0xff);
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
      put(ctx_bypass, level < 0);
      abs_level_minus1 > 0 ? ++num_gt1 : ++num_eq1;
    }
  }

  const Job& job_;
  MbPosition at_;
  const Macroblock& mb_;
  const Macroblock* left_;
  const Macroblock* top_;
  Token* tokens_;
  int count_ = 0;
};

}  // namespace fl::h264
