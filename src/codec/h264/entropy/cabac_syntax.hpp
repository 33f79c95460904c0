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
class MacroblockSyntax {
 public:
  FL_CODE MacroblockSyntax(const Job& job, int index, Token* tokens)
      : job_(job),
        at_(job, index),
        own_(job.blocks[index]),
        left_(at_.has_left ? &own_ - 1 : nullptr),
        top_(at_.has_top ? &own_ - job.across : nullptr),
        tokens_(tokens) {}

  /// Returns the number of tokens. They start with the end_of_slice_flag of the macroblock before.
  /// Those of I_PCM stop short of the terminating bin that comes before its samples.
  FL_CODE int write() {
    if (left_ || top_) put(not_the_end, false);
    if (!job_.key)
      put(11 + neighbours([](const Macroblock& n) { return !n.skipped; }), own_.skipped);
    if (!own_.skipped) write_layer();
    return count_;
  }

 private:
  /// ctxBlockCat.
  enum Category { luma_dc, luma_ac, luma4x4, chroma_dc, chroma_ac, luma8x8 };

  FL_CODE void put(int context, bool bin) {
    if constexpr (Write) tokens_[count_] = make_token(context, bin);
    ++count_;
  }

  template <class Test>
  FL_CODE int neighbours(Test test, int top_weight = 1) const {
    return (left_ && test(*left_)) + top_weight * (top_ && test(*top_));
  }

  FL_CODE void write_layer() {
    const bool whole_intra = own_.type == Type::intra16x16;
    own_.is_intra() ? write_intra_type() : write_inter_type();
    if (own_.type == Type::pcm) return;
    own_.is_intra() ? write_intra_modes() : write_vectors();
    if (!whole_intra) write_pattern();
    if (!own_.is_intra() && (own_.coded & 0xffff) != 0) write_transform_size();
    if (own_.coded == 0 && !whole_intra) return;
    put(60, false);  // mb_qp_delta
    write_residual();
  }

  FL_CODE void write_intra_type() {
    const bool key = job_.key;
    if (!key) put(14, true);
    put(key ? 3 + neighbours([](const Macroblock& n) { return n.type != Type::intra8x8; }) : 17,
        own_.type != Type::intra8x8);
    if (own_.type != Type::intra16x16) return;
    put(not_the_end, false);
    put(key ? 6 : 18, has_luma(own_, 0));
    put(key ? 7 : 19, chroma_pattern(own_) > 0);
    if (chroma_pattern(own_) > 0) put(key ? 8 : 19, chroma_pattern(own_) == 2);
    put(key ? 9 : 20, own_.luma_modes[0] & 2);
    put(key ? 10 : 20, own_.luma_modes[0] & 1);
  }

  FL_CODE void write_inter_type() {
    const bool halved = partitions_of(own_.type) == 2;
    put(14, false);
    put(15, halved);
    put(halved ? 17 : 16, own_.type == Type::p16x8 || own_.type == Type::p8x8);
    for (int i = 0; i < 4 && own_.type == Type::p8x8; ++i) put(21, true);  // Not divided further.
  }

  FL_CODE void write_transform_size() {
    put(399 + neighbours([](const Macroblock& n) { return n.transform8x8; }), own_.transform8x8);
  }

  FL_CODE void write_intra_modes() {
    if (own_.type == Type::intra8x8) {
      write_transform_size();
      for (int quadrant = 0; quadrant < 4; ++quadrant) {
        const int likeliest = likeliest_mode(job_, at_, own_.luma_modes, quadrant);
        const int mode = own_.luma_modes[quadrant];
        put(68, mode == likeliest);
        for (int bit = 0; bit < 3 && mode != likeliest; ++bit)
          put(69, (mode - (mode > likeliest)) >> bit & 1);
      }
    }
    put(64 + neighbours([](const Macroblock& n) { return n.chroma_mode != 0; }),
        own_.chroma_mode > 0);
    for (int i = 1; i <= own_.chroma_mode && i < 3; ++i) put(67, own_.chroma_mode > i);
  }

  FL_CODE void write_vectors() {
    for (int index = 0; index < partitions_of(own_.type); ++index) {
      const int q = partition_of(own_.type, index).first_quadrant();
      const Macroblock* const beside = q % 2 == 1 ? &own_ : left_;
      const Macroblock* const above = q >= 2 ? &own_ : top_;
      const Vector a = beside ? beside->differences[q ^ 1] : Vector{0, 0};
      const Vector b = above ? above->differences[q ^ 2] : Vector{0, 0};
      write_difference(40, own_.differences[q].x, absolute(a.x) + absolute(b.x));
      write_difference(47, own_.differences[q].y, absolute(a.y) + absolute(b.y));
    }
  }

  FL_CODE void write_difference(int context, int value, int nearby) {
    constexpr int longest_prefix = 9;
    const int size = absolute(value);
    put(context + (nearby >= 3) + (nearby > 32), size > 0);
    for (int i = 1; i <= size && i < longest_prefix; ++i)
      put(context + 2 + std::min(i, 4), size > i);
    if (size >= longest_prefix) write_golomb(size - longest_prefix, 3);
    if (size > 0) put(bypass_bin, value < 0);
  }

  /// 9.3.2.3.
  FL_CODE void write_golomb(int value, int order) {
    for (; value >= 1 << order; value -= 1 << order++) put(bypass_bin, true);
    put(bypass_bin, false);
    while (order-- > 0) put(bypass_bin, value >> order & 1);
  }

  FL_CODE void write_pattern() {
    for (int q = 0; q < 4; ++q) {
      const Macroblock* const beside = q % 2 == 1 ? &own_ : left_;
      const Macroblock* const above = q >= 2 ? &own_ : top_;
      put(73 + (beside && !has_luma(*beside, q ^ 1)) + 2 * (above && !has_luma(*above, q ^ 2)),
          has_luma(own_, q));
    }
    for (int i = 0; i < 2 && i <= chroma_pattern(own_); ++i) {
      put(77 + 4 * i + neighbours([&](const Macroblock& n) { return chroma_pattern(n) > i; }, 2),
          chroma_pattern(own_) > i);
    }
  }

  /// 7.3.5.3. One loop serves every kind of block, so that threads stay together.
  FL_CODE void write_residual() {
    const bool whole_intra = own_.type == Type::intra16x16;
    // In coding order: the luma DC, 16 luma blocks, two chroma DCs and eight chroma blocks.
    uint32_t due = whole_intra;
    for (int q = 0; q < 4; ++q)
      due |= has_luma(own_, q) ? (own_.transform8x8 ? 2 : 30) << 4 * q : 0;
    due |= (chroma_pattern(own_) == 2 ? 0x3ff : 3 * chroma_pattern(own_)) << 17;
    for (; due != 0; due &= due - 1) {
      const int place = lowest_bit(due);
      const Category luma = whole_intra ? luma_ac : own_.transform8x8 ? luma8x8 : luma4x4;
      const Category category = place == 0   ? luma_dc
                                : place < 17 ? luma
                                : place < 19 ? chroma_dc
                                             : chroma_ac;
      const int block = place == 0   ? 0
                        : place < 17 ? place - 1
                        : place < 19 ? 16 + 4 * (place - 17)
                                     : place - 3;
      if (category == luma8x8 || write_coded_flag(category, block)) write_levels(category, block);
    }
  }

  FL_CODE bool write_coded_flag(Category category, int block) {
    int bit = category == luma_dc ? Macroblock::luma_dc : Macroblock::chroma_dc + (block - 16) / 4;
    int bit_beside = bit;
    int bit_above = bit;
    const Macroblock* beside = left_;
    const Macroblock* above = top_;
    if (category != luma_dc && category != chroma_dc) {
      const Adjacent left = Adjacent::left_of(block);
      const Adjacent top = Adjacent::above(block);
      bit = block;
      bit_beside = left.block;
      bit_above = top.block;
      if (!left.outside) beside = &own_;
      if (!top.outside) above = &own_;
    }
    const auto flag = [&](const Macroblock* of, int which) -> int {
      return of ? of->coded >> which & 1 : own_.is_intra();
    };
    put(85 + 4 * category + flag(beside, bit_beside) + 2 * flag(above, bit_above),
        flag(&own_, bit));
    return flag(&own_, bit);
  }

  /// A bit for each level that is not zero, of `count` that start on a block.
  static FL_CODE uint64_t presence(const int16_t* levels, int count) {
    uint64_t present = 0;
    FL_NO_UNROLL
    for (int first = 0; first < count; first += 16) {
      int16_t block[16];
      std::memcpy(block, __builtin_assume_aligned(levels + first, 16), sizeof block);
      uint32_t found = 0;
      FL_UNROLL
      for (int i = 0; i < 16; ++i) found |= block[i] != 0 ? 1 << i : 0;
      present |= uint64_t{found} << first;
    }
    return present;
  }

  FL_CODE void write_levels(Category category, int block) {
    const bool dc = category == luma_dc || category == chroma_dc;
    const bool ac = category == luma_ac || category == chroma_ac;
    const int count = category == luma8x8 ? 64 : category == chroma_dc ? 4 : 16;
    const int16_t* const levels = &job_.levels[at_.index].values[16 * block];
    uint64_t present = dc ? 0 : presence(levels, count) >> ac;
    for (int i = 0; i < count && dc; ++i) present |= uint64_t{levels[16 * i] != 0} << i;
    write_map(category, present, count - ac);
    write_sizes(category, present, levels + ac, dc ? 16 : 1);
  }

  /// Which levels are there. Nothing is said of the block's final place.
  FL_CODE void write_map(Category category, uint64_t present, int places) {
    const int last = highest_bit(present);
    const int told = std::min(last + 1, places - 1);
    if constexpr (!Write) {
      count_ += told + count_bits(present) - (told == last);
      return;
    }
    // ctxBlockCatOffset (Table 9-40), a byte for each category.
    const int offset = uint64_t{0x2f'2c'1d'0f'00} >> 8 * category & 0xff;
    const bool large = category == luma8x8;
    for (int i = 0; i < told; ++i, present >>= 1) {
      put(large ? 402 + significance_contexts8x8[i] : 105 + offset + i, present & 1);
      // Taking this back is quicker than a branch. The sizes that follow leave room for it.
      put(large ? 417 + last_contexts8x8[i] : 166 + offset + i, i == last);
      count_ -= !(present & 1);
    }
  }

  FL_CODE void write_sizes(Category category, uint64_t present, const int16_t* levels, int step) {
    constexpr int longest_prefix = 14;
    const int first_context =
        category == luma8x8 ? 426 : 227 + (uint64_t{0x27'1e'14'0a'00} >> 8 * category & 0xff);
    for (int ones = 0, larger = 0; present != 0;) {
      const int place = highest_bit(present);
      present ^= uint64_t{1} << place;
      const int level = levels[place * step];
      const int excess = absolute(level) - 1;
      put(first_context + (larger > 0 ? 0 : std::min(1 + ones, 4)), excess > 0);
      const int context = first_context + 5 + std::min(larger, category == chroma_dc ? 3 : 4);
      FL_NO_UNROLL
      for (int k = 1; k <= std::min(excess, longest_prefix - 1); ++k) put(context, excess > k);
      if (excess >= longest_prefix) write_golomb(excess - longest_prefix, 0);
      put(bypass_bin, level < 0);
      excess > 0 ? ++larger : ++ones;
    }
  }

  const Job& job_;
  Position at_;
  const Macroblock& own_;
  const Macroblock* left_;
  const Macroblock* top_;
  Token* tokens_;
  int count_ = 0;
};

}  // namespace fl::h264
