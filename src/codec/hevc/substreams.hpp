#pragma once

#include <cstdint>

#include "codec/hevc/entropy/contexts.hpp"
#include "codec/hevc/reconstruction/group.hpp"

/// Each row of CTBs in a slice is a wavefront: a substream with its own
/// arithmetic code, whose contexts start as those of the row above were after two CTUs (9.3.1).
namespace fl::hevc {

/// The slots of a tree that have any tokens, in order.
struct TreePieces {
  struct Piece {
    uint16_t tokens;
    uint8_t slot;
    bool pcm;  ///< The samples of a CU follow.
  };

  int count;
  Piece pieces[slots_in_tree];
};

/// What a row hands to the next.
struct Wavefront {
  uint8_t models[ctx::count];
  uint8_t ready;
};

/// What writing one row came to.
struct Substream {
  int rc_qp;
  int bytes;  ///< It may exceed the capacity, and is then an error.
  int bins;
};

/// A CTU may take 5/3 of the bits of its samples (A.3.2).
constexpr int substream_capacity(const Grid& grid) {
  return grid.across(log2_ctb) * (64 * 96 * grid.depth / 8 * 5 / 3);
}

}  // namespace fl::hevc
