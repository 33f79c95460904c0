#pragma once

#include "codec/h264/entropy/cavlc_tables.hpp"
#include "codec/h264/entropy/cbp.hpp"
#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/mv_prediction.hpp"

/// A macroblock's syntax (7.3.5) in variable-length codes (9.1, 9.2). Nothing adapts from one block
/// to the next, so all can be coded at once. Blocks are numbered as the bits of Macroblock::coded.
namespace fl::h264 {

/// Packs bits into words, the first bit highest.
class BitString {
 public:
  FL_CODE explicit BitString(uint32_t* words) : words_(words) {}

  /// Up to 32.
  FL_CODE void put(int count, uint32_t value) {
    recent_ = recent_ << count | value;
    size_ += count;
    if (size_ % 32 < static_cast<uint32_t>(count))
      words_[size_ / 32 - 1] = static_cast<uint32_t>(recent_ >> size_ % 32);
  }
  FL_CODE void put(Codeword code) { put(code.length, code.value); }

  FL_CODE void ue(uint32_t value) { put(2 * log2_of(value + 1) + 1, value + 1); }
  FL_CODE void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }

  /// Fills the last word with zeros, and returns the number of bits.
  FL_CODE int finish() {
    words_[size_ / 32] = static_cast<uint32_t>(recent_ << (32 - size_ % 32));
    return static_cast<int>(size_);
  }

 private:
  uint32_t* words_;
  uint64_t recent_ = 0;
  uint32_t size_ = 0;
};

/// Where a block's levels lie among its macroblock's. An 8x8 transform deals them out to four.
struct Scan {
  int first;
  int step;
  int places;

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
FL_CODE void write_cavlc_head(const Job& job, const MbPosition& at, BitString& out) {
  const Macroblock& mb = job.blocks[at.index];
  const int first_intra_mb_type = job.key ? 0 : 5;
  if (mb.type == MbType::intra16x16) {
    out.ue(first_intra_mb_type + 1 + mb.intra_pred_modes[0] + 4 * cbp_chroma(mb) +
           12 * cbp_luma_bit(mb, 0));
    out.ue(mb.intra_chroma_pred_mode);
    return out.ue(0);  // mb_qp_delta
  }
  if (mb.is_intra()) {
    out.ue(first_intra_mb_type);
    out.put(1, mb.transform_8x8);
    FL_NO_UNROLL
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const int mpm = most_probable_mode(job, at, mb.intra_pred_modes, quadrant);
      const int mode = mb.intra_pred_modes[quadrant];
      out.put(mode == mpm ? 1 : 4, mode == mpm ? 1 : mode - (mode > mpm));
    }
    out.ue(mb.intra_chroma_pred_mode);
  } else {
    out.ue(static_cast<int>(mb.type));
    if (mb.type == MbType::p8x8) out.put(4, 0b1111);  // Four times sub_mb_type P_L0_8x8.
    FL_NO_UNROLL
    for (int index = 0; index < partitions_of(mb.type); ++index) {
      const Mv mvd = mb.mvds[partition_of(mb.type, index).first_quadrant()];
      out.se(mvd.x);
      out.se(mvd.y);
    }
  }
  int luma = 0;
  FL_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant) luma |= cbp_luma_bit(mb, quadrant) << quadrant;
  out.ue(cbp_code_nums.of[mb.is_intra()][luma + 16 * cbp_chroma(mb)]);
  if (luma != 0 && !mb.is_intra()) out.put(1, mb.transform_8x8);
  if (mb.cbf != 0) out.ue(0);  // mb_qp_delta
}

FL_CODE bool is_sent(const Macroblock& mb, int block) {
  if (block == Macroblock::luma_dc) return mb.type == MbType::intra16x16;
  if (block < 16) return cbp_luma_bit(mb, block / 4);
  return cbp_chroma(mb) > (block < Macroblock::chroma_dc ? 1 : 0);
}

/// nC (9.2.1).
FL_CODE int predict_nc(const Job& job, const MbPosition& at, int block) {
  const NeighbourBlock left = NeighbourBlock::left_of(block % Macroblock::luma_dc);
  const NeighbourBlock top = NeighbourBlock::above(block % Macroblock::luma_dc);
  const bool has_left = !left.outside || at.has_left;
  const bool has_top = !top.outside || at.has_top;
  const int a = has_left ? count_bits(job.significance[at.index - left.outside].of[left.block]) : 0;
  const int b =
      has_top ? count_bits(job.significance[at.index - top.outside * job.mb_width].of[top.block])
              : 0;
  return has_left && has_top ? (a + b + 1) >> 1 : a + b;
}

/// level_prefix and level_suffix (9.2.2.1). The prefix's closing 1 leads the value.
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
  out.put(level_prefix + log2_of(value) + 1, value);
}

/// 7.3.5.3.2.
FL_CODE void write_cavlc_block(const Job& job, const MbPosition& at, const CoeffLevels& levels,
                               int block, BitString& out) {
  const Scan scan = Scan::of(job.blocks[at.index], block);
  const bool chroma_dc = block >= Macroblock::chroma_dc;
  const uint32_t significant = job.significance[at.index].of[block];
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
                : coeff_token_of(predict_nc(job, at, block), total_coeff, trailing_ones);
  out.put(coeff_token.length + trailing_ones, coeff_token.value << trailing_ones | signs);
  if (total_coeff == 0) return;

  int suffix_length = total_coeff > 10 && trailing_ones < 3;
  // After fewer than three ones, the next level is known to be larger.
  for (int least = trailing_ones < 3 ? 2 : 1; rest != 0; least = 1, rest ^= 1U << log2_of(rest)) {
    const int level = scan.level(levels, log2_of(rest));
    write_level_code(2 * (absolute(level) - least) + (level < 0), suffix_length, out);
    suffix_length = std::max(suffix_length, 1);
    suffix_length += absolute(level) > 3 << (suffix_length - 1) && suffix_length < 6;
  }

  int place = log2_of(significant);
  int zeros_left = place + 1 - total_coeff;
  if (total_coeff < scan.places)
    out.put(chroma_dc ? chroma_dc_total_zeros_table[total_coeff - 1][zeros_left]
                      : total_zeros_table[total_coeff - 1][zeros_left]);
  for (rest = significant ^ 1U << place; zeros_left > 0 && rest != 0; rest ^= 1U << place) {
    const int run_before = place - log2_of(rest) - 1;
    out.put(run_before_table[std::min(zeros_left, 7) - 1][run_before]);
    zeros_left -= run_before;
    place -= run_before + 1;
  }
}

}  // namespace fl::h264
