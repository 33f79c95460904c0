#pragma once

#include "codec/h264/macroblock.hpp"

/// The coded block pattern (cbp), from the coded block flags (7.4.5).
namespace fl::h264 {

/// A bit of CodedBlockPatternLuma. For Intra_16x16, all four are the same.
FL_CODE bool cbp_luma_bit(const Macroblock& mb, int quadrant) {
  return mb.cbf & (mb.type == MbType::intra16x16 ? Macroblock::luma_blocks : 15 << 4 * quadrant);
}

/// CodedBlockPatternChroma: 0 with no coefficients, 1 with only DC ones, and 2 with AC ones.
FL_CODE int cbp_chroma(const Macroblock& mb) {
  return mb.cbf & Macroblock::chroma_ac_blocks ? 2 : (mb.cbf >> Macroblock::chroma_dc & 3) != 0;
}

}  // namespace fl::h264
