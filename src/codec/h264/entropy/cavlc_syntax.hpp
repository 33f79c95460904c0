#pragma once

#include <algorithm>

#include "codec/common/bit_writer.hpp"
#include "codec/h264/entropy/cavlc_tables.hpp"
#include "codec/h264/entropy/cbp.hpp"
#include "codec/h264/entropy/neighbour_block.hpp"
#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"

/// A macroblock's syntax (7.3.5) in variable-length codes (9.1, 9.2). Nothing adapts from one block
/// to the next, so all can be coded at once. Blocks are numbered as the bits of Macroblock::cbf.
namespace fl::h264 {

/// In a P slice, the intra values of mb_type (Table 7-11) come after the five inter ones.
FL_CODE int first_intra_mb_type(bool i_slice) {
  return i_slice ? 0 : 5;
}

inline constexpr int mb_type_i_pcm = 25;

FL_CODE void write_codeword(Codeword code, BitString& out) {
  out.bits(code.length, code.value);
}

/// Where a block's coefficients lie in its macroblock's CoeffLevels. Those of an 8x8 transform are
/// interleaved into four blocks (7.3.5.3.1).
struct Scan {
  int first;
  int step;
  int max_num_coeff;

  static FL_CODE Scan of(const Macroblock& mb, int block) {
    if (block == Macroblock::luma_dc) return {0, 16, 16};
    if (block >= Macroblock::chroma_dc) return {256 + 64 * (block - Macroblock::chroma_dc), 16, 4};
    if (block >= 16 || mb.type == MbType::intra16x16) return {16 * block + 1, 1, 15};
    return mb.transform_8x8 ? Scan{64 * (block / 4) + block % 4, 4, 16} : Scan{16 * block, 1, 16};
  }

  FL_CODE int level(const CoeffLevels& levels, int place) const {
    return levels.values[first + step * place];
  }
};

/// Everything of a macroblock that is neither skipped nor I_PCM, up to its first block.
FL_CODE void write_cavlc_mb_header(const MbPosition& at, bool i_slice, const Macroblock* mbs,
                                   BitString& out) {
  const Macroblock& mb = mbs[at.index];
  if (mb.type == MbType::intra16x16) {
    out.ue(first_intra_mb_type(i_slice) + 1 + mb.intra_pred_modes[0] + 4 * cbp_chroma(mb) +
           12 * cbp_luma_bit(mb, 0));
    out.ue(mb.intra_chroma_pred_mode);
    return out.ue(0);  // mb_qp_delta
  }
  if (mb.is_intra()) {
    out.ue(first_intra_mb_type(i_slice));  // I_NxN
    out.flag(mb.transform_8x8);
    FL_NO_UNROLL
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const int mpm = most_probable_mode(mbs, at, mb.intra_pred_modes, quadrant);
      const int mode = mb.intra_pred_modes[quadrant];
      // prev_intra8x8_pred_mode_flag, and if that is 0, rem_intra8x8_pred_mode
      out.bits(mode == mpm ? 1 : 4, mode == mpm ? 1 : mode - (mode > mpm));
    }
    out.ue(mb.intra_chroma_pred_mode);
  } else {
    out.ue(static_cast<int>(mb.type));
    if (mb.type == MbType::p8x8) out.bits(4, 0b1111);  // Four times sub_mb_type P_L0_8x8.
    FL_NO_UNROLL
    for (int index = 0; index < partitions_of(mb.type); ++index) {
      const Mv mvd = mb.mvds[partition_of(mb.type, index).first_quadrant()];
      out.se(mvd.x);
      out.se(mvd.y);
    }
  }
  int cbp_luma = 0;
  FL_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant)
    cbp_luma |= cbp_luma_bit(mb, quadrant) << quadrant;
  out.ue(cbp_code_nums.of[mb.is_intra()][cbp_luma + 16 * cbp_chroma(mb)]);
  if (cbp_luma != 0 && !mb.is_intra()) out.flag(mb.transform_8x8);
  if (mb.cbf != 0) out.ue(0);  // mb_qp_delta
}

/// Whether the cbp says that this block is in the stream.
FL_CODE bool is_sent(const Macroblock& mb, int block) {
  if (block == Macroblock::luma_dc) return mb.type == MbType::intra16x16;
  if (block < 16) return cbp_luma_bit(mb, block / 4);
  return cbp_chroma(mb) > (block < Macroblock::chroma_dc ? 1 : 0);
}

/// nC (9.2.1): the mean total_coeff of the blocks to the left and above. The luma DC has that of
/// block 0.
FL_CODE int predict_nc(const MbPosition& at, const SignificanceMaps* significance, int block) {
  const NeighbourBlock left = NeighbourBlock::left_of(block % Macroblock::luma_dc);
  const NeighbourBlock top = NeighbourBlock::above(block % Macroblock::luma_dc);
  const bool has_left = !left.outside || at.has_left;
  const bool has_top = !top.outside || at.has_top;
  const int a = has_left ? count_bits(significance[at.index - left.outside].of[left.block]) : 0;
  const int b =
      has_top ? count_bits(significance[at.index - top.outside * at.mb_width].of[top.block]) : 0;
  return has_left && has_top ? (a + b + 1) >> 1 : a + b;
}

/// Writes levelCode as level_prefix and level_suffix (9.2.2.1). The prefix is so many zeros and
/// then a 1, and `value` is that 1 followed by the suffix.
FL_CODE void write_level_code(int code, int suffix_length, BitString& out) {
  const int escape = suffix_length == 0 ? 30 : 15 << suffix_length;
  int level_prefix = code >> suffix_length;
  int value = 1 << suffix_length | (code & ((1 << suffix_length) - 1));
  if (code >= escape) {
    value = code - escape + 4096;
    level_prefix = log2_of(value) + 3;
  } else if (suffix_length == 0 && code >= 14) {
    value = code - 14 + 16;
    level_prefix = 14;
  }
  out.bits(level_prefix + log2_of(value) + 1, value);
}

/// residual_block_cavlc() (7.3.5.3.2). `significance` is that of the whole picture.
FL_CODE void write_cavlc_block(const MbPosition& at, const Macroblock& mb,
                               const CoeffLevels& levels, const SignificanceMaps* significance,
                               int block, BitString& out) {
  const Scan scan = Scan::of(mb, block);
  const bool chroma_dc = block >= Macroblock::chroma_dc;
  const uint32_t significant = significance[at.index].of[block];
  const int total_coeff = count_bits(significant);

  uint32_t rest = significant;
  int trailing_ones = 0;
  uint32_t signs = 0;
  for (; trailing_ones < 3 && rest != 0; ++trailing_ones, rest ^= 1U << log2_of(rest)) {
    const int level = scan.level(levels, log2_of(rest));
    if (absolute(level) > 1) break;
    signs = signs << 1 | (level < 0);
  }
  const Codeword coeff_token =
      chroma_dc ? chroma_dc_coeff_token_table[total_coeff][trailing_ones]
                : coeff_token_of(predict_nc(at, significance, block), total_coeff, trailing_ones);
  out.bits(coeff_token.length + trailing_ones, coeff_token.value << trailing_ones | signs);
  if (total_coeff == 0) return;

  int suffix_length = total_coeff > 10 && trailing_ones < 3;
  // After fewer than three trailing ones, the next coefficient is known to be larger than 1.
  for (int least = trailing_ones < 3 ? 2 : 1; rest != 0; least = 1, rest ^= 1U << log2_of(rest)) {
    const int level = scan.level(levels, log2_of(rest));
    write_level_code(2 * (absolute(level) - least) + (level < 0), suffix_length, out);
    suffix_length = std::max(suffix_length, 1);
    suffix_length += absolute(level) > 3 << (suffix_length - 1) && suffix_length < 6;
  }

  int place = log2_of(significant);
  int zeros_left = place + 1 - total_coeff;
  if (total_coeff < scan.max_num_coeff)
    write_codeword(chroma_dc ? chroma_dc_total_zeros_table[total_coeff - 1][zeros_left]
                             : total_zeros_table[total_coeff - 1][zeros_left],
                   out);
  for (rest = significant ^ 1U << place; zeros_left > 0 && rest != 0; rest ^= 1U << place) {
    const int run_before = place - log2_of(rest) - 1;
    write_codeword(run_before_table[std::min(zeros_left, 7) - 1][run_before], out);
    zeros_left -= run_before;
    place -= run_before + 1;
  }
}

}  // namespace fl::h264
