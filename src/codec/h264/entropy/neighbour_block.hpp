#pragma once

#include "codec/h264/macroblock.hpp"

namespace fl::h264 {

/// The 4x4 block to the left of another or above it, in the same plane (6.4.11.4, 6.4.11.5).
struct NeighbourBlock {
  int block;
  bool outside;  ///< It lies in the neighbouring macroblock.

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
