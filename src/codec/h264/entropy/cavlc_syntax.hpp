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

  FL_CODE void golomb(uint32_t value) { put(2 * log2_of(value + 1) + 1, value + 1); }
  FL_CODE void signed_golomb(int value) { golomb(value > 0 ? 2 * value - 1 : -2 * value); }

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

  static FL_CODE Scan of(const Macroblock& own, int block) {
    if (block == Macroblock::luma_dc) return {0, 16, 16};
    if (block >= Macroblock::chroma_dc) return {256 + 64 * (block - Macroblock::chroma_dc), 16, 4};
    if (block >= 16 || own.type == Type::intra16x16) return {16 * block + 1, 1, 15};
    return own.transform8x8 ? Scan{64 * (block / 4) + block % 4, 4, 16} : Scan{16 * block, 1, 16};
  }

  FL_CODE int level(const Levels& levels, int place) const {
    return levels.values[first + step * place];
  }
};

/// Everything of a macroblock that is neither skipped nor I_PCM, up to its first block.
FL_CODE void write_cavlc_head(const Job& job, const Position& at, BitString& out) {
  const Macroblock& own = job.blocks[at.index];
  const int first_intra_type = job.key ? 0 : 5;
  if (own.type == Type::intra16x16) {
    out.golomb(first_intra_type + 1 + own.luma_modes[0] + 4 * chroma_pattern(own) +
               12 * has_luma(own, 0));
    out.golomb(own.chroma_mode);
    return out.golomb(0);  // mb_qp_delta
  }
  if (own.is_intra()) {
    out.golomb(first_intra_type);
    out.put(1, own.transform8x8);
    FL_NO_UNROLL
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const int likeliest = likeliest_mode(job, at, own.luma_modes, quadrant);
      const int mode = own.luma_modes[quadrant];
      out.put(mode == likeliest ? 1 : 4, mode == likeliest ? 1 : mode - (mode > likeliest));
    }
    out.golomb(own.chroma_mode);
  } else {
    out.golomb(static_cast<int>(own.type));
    if (own.type == Type::p8x8) out.put(4, 0b1111);  // Four times sub_mb_type P_L0_8x8.
    FL_NO_UNROLL
    for (int index = 0; index < partitions_of(own.type); ++index) {
      const Vector difference = own.differences[partition_of(own.type, index).first_quadrant()];
      out.signed_golomb(difference.x);
      out.signed_golomb(difference.y);
    }
  }
  int luma = 0;
  FL_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant) luma |= has_luma(own, quadrant) << quadrant;
  out.golomb(pattern_numbers.of[own.is_intra()][luma + 16 * chroma_pattern(own)]);
  if (luma != 0 && !own.is_intra()) out.put(1, own.transform8x8);
  if (own.coded != 0) out.golomb(0);  // mb_qp_delta
}

FL_CODE bool is_sent(const Macroblock& own, int block) {
  if (block == Macroblock::luma_dc) return own.type == Type::intra16x16;
  if (block < 16) return has_luma(own, block / 4);
  return chroma_pattern(own) > (block < Macroblock::chroma_dc ? 1 : 0);
}

/// nC (9.2.1).
FL_CODE int expected_levels(const Job& job, const Position& at, int block) {
  const Adjacent left = Adjacent::left_of(block % Macroblock::luma_dc);
  const Adjacent top = Adjacent::above(block % Macroblock::luma_dc);
  const bool has_left = !left.outside || at.has_left;
  const bool has_top = !top.outside || at.has_top;
  const int a = has_left ? count_bits(job.presence[at.index - left.outside].of[left.block]) : 0;
  const int b =
      has_top ? count_bits(job.presence[at.index - top.outside * job.across].of[top.block]) : 0;
  return has_left && has_top ? (a + b + 1) >> 1 : a + b;
}

/// level_prefix and level_suffix (9.2.2.1). The prefix's closing 1 leads the value.
FL_CODE void write_level_code(int code, int suffix_bits, BitString& out) {
  const int escape = suffix_bits == 0 ? 30 : 15 << suffix_bits;
  int prefix = code >> suffix_bits;
  int value = 1 << suffix_bits | (code & ((1 << suffix_bits) - 1));
  if (code >= escape) {
    value = code - escape + 4096;
    prefix = log2_of(value) + 3;
  } else if (suffix_bits == 0 && code >= 14) {
    value = code - 14 + 16;
    prefix = 14;
  }
  out.put(prefix + log2_of(value) + 1, value);
}

/// 7.3.5.3.2.
FL_CODE void write_cavlc_block(const Job& job, const Position& at, const Levels& levels, int block,
                               BitString& out) {
  const Scan scan = Scan::of(job.blocks[at.index], block);
  const bool chroma_dc = block >= Macroblock::chroma_dc;
  const uint32_t present = job.presence[at.index].of[block];
  const int total = count_bits(present);

  uint32_t rest = present;
  int ones = 0;
  uint32_t signs = 0;
  for (; ones < 3 && rest != 0; ++ones, rest ^= 1U << log2_of(rest)) {
    const int level = scan.level(levels, log2_of(rest));
    if (absolute(level) > 1) break;
    signs = signs << 1 | (level < 0);
  }
  const Codeword token = chroma_dc ? chroma_dc_tokens[total][ones]
                                   : token_for(expected_levels(job, at, block), total, ones);
  out.put(token.length + ones, token.value << ones | signs);
  if (total == 0) return;

  int suffix_bits = total > 10 && ones < 3;
  // After fewer than three ones, the next level is known to be larger.
  for (int least = ones < 3 ? 2 : 1; rest != 0; least = 1, rest ^= 1U << log2_of(rest)) {
    const int level = scan.level(levels, log2_of(rest));
    write_level_code(2 * (absolute(level) - least) + (level < 0), suffix_bits, out);
    suffix_bits = std::max(suffix_bits, 1);
    suffix_bits += absolute(level) > 3 << (suffix_bits - 1) && suffix_bits < 6;
  }

  int place = log2_of(present);
  int zeros = place + 1 - total;
  if (total < scan.places)
    out.put(chroma_dc ? chroma_dc_zeros[total - 1][zeros] : total_zeros[total - 1][zeros]);
  for (rest = present ^ 1U << place; zeros > 0 && rest != 0; rest ^= 1U << place) {
    const int run = place - log2_of(rest) - 1;
    out.put(runs_before[std::min(zeros, 7) - 1][run]);
    zeros -= run;
    place -= run + 1;
  }
}

}  // namespace fl::h264
