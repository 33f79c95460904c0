#pragma once

#include <cstdint>

#include "codec/common/mv.hpp"
#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// The four inter types have the numbers of mb_type in a P slice (Table 7-13).
enum class MbType : uint8_t { p16x16, p16x8, p8x16, p8x8, intra8x8, intra16x16, pcm };

/// A macroblock has 24 *blocks* of 4x4 samples, in the standard's order (6.4.3), four to a
/// *quadrant*. Quadrants 0 to 3 are luma, 4 is Cb and 5 is Cr.
inline constexpr int blocks_in_mb = 24;
inline constexpr int samples_in_mb = 384;

/// Where a block starts in a macroblock whose Cb and Cr lie side by side below its luma.
FL_CODE int block_x(int block) {
  return (block & 4) * 2 + (block & 1) * 4;
}

FL_CODE int block_y(int block) {
  return (block & 24) + (block & 2) * 2;
}

FL_CODE int block_at(int x, int y) {
  return (y & 24) + (x & 8) / 2 + (y & 4) / 2 + (x & 4) / 4;
}

/// What was decided for one macroblock. Its coefficients are in CoeffLevels.
struct alignas(16) Macroblock {
  /// The bits of `cbf` beyond those of the 24 blocks: the luma DC, and the DCs of Cb and then Cr.
  static constexpr int luma_dc = 24;
  static constexpr int chroma_dc = 25;
  static constexpr uint32_t luma_blocks = 0x00ffff;
  static constexpr uint32_t chroma_ac_blocks = 0xff0000;

  Mv mvs[4];   ///< For each luma quadrant.
  Mv mvds[4];  ///< Each mv less its mvp.
  /// The coded block flags: which blocks have a coefficient that is not 0. An 8x8 transform sets
  /// all four of its bits.
  uint32_t cbf;
  MbType type;
  bool skipped;  ///< P_Skip.
  bool transform_8x8;
  uint8_t intra_chroma_pred_mode;
  uint8_t intra_pred_modes[4];  ///< For each quadrant. Intra_16x16 has only the first.

  constexpr bool is_intra() const { return type >= MbType::intra8x8; }
  /// One mv and no residual. It is P_Skip if that implies the same mv.
  constexpr bool is_bare() const { return (type == MbType::p16x16) & (cbf == 0); }
};

/// Each block's transform coefficient levels, in zig-zag order. Where DC levels are coded apart,
/// the i-th of them stands first in the i-th block. An I_PCM macroblock keeps its samples here.
struct alignas(16) CoeffLevels {
  int16_t values[samples_in_mb];
};

/// A macroblock's CABAC tokens are made in parts: its header with any luma DC, the four luma
/// quadrants, and the chroma.
struct TokenCounts {
  static constexpr int parts = 6;

  uint16_t ends[parts];  ///< The tokens up to the end of each.

  constexpr int total() const { return ends[parts - 1]; }
};

}  // namespace fl::h264
