#pragma once

#include "codec/h264/reconstruction/residual.hpp"

/// What both entropy codes need to know about a macroblock's blocks.
namespace fl::h264 {

/// A bit of CodedBlockPatternLuma.
FL_CODE bool cbp_luma_bit(const Macroblock& block, int quadrant) {
  return block.cbf & (block.type == MbType::intra16x16 ? 0xffff : 15 << 4 * quadrant);
}

/// CodedBlockPatternChroma.
FL_CODE int cbp_chroma(const Macroblock& block) {
  return block.cbf & 0xff0000 ? 2 : (block.cbf >> Macroblock::chroma_dc & 3) != 0;
}

/// The 4x4 block before another in its plane (6.4.11.4, 6.4.11.5).
struct NeighbourBlock {
  int block;
  bool outside;  ///< In the next macroblock.

  static FL_CODE NeighbourBlock left_of(int block) {
    const int x = block_x(block);
    const int within = block < 16 ? 15 : 7;
    return {block_at((x & ~within) | ((x - 4) & within), block_y(block)), (x & within) == 0};
  }

  static FL_CODE NeighbourBlock above(int block) {
    const int y = block_y(block);
    const int within = block < 16 ? 15 : 7;
    return {block_at(block_x(block), (y & ~within) | ((y - 4) & within)), (y & within) == 0};
  }
};

}  // namespace fl::h264
