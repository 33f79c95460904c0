#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"
#include "codec/hevc/reconstruction/group.hpp"
#include "compute/packed.hpp"

namespace fl::hevc {

/// transMatrix (8.6.4.2) for each size from 4 to 32, one after the other, and its transpose.
struct DctMatrices {
  static constexpr int start_of(int log2) { return ((1 << 2 * log2) - 16) / 3; }

  alignas(16) int8_t forward[1360];
  alignas(16) int8_t inverse[1360];

  constexpr DctMatrices() : forward{}, inverse{} {
    // About 90.5 times the cosine of each 64th of a half turn. The DC has 64.
    constexpr int cosines[] = {64, 90, 90, 90, 89, 88, 87, 85, 83, 82, 80, 78, 75, 73, 70, 67, 64,
                               61, 57, 54, 50, 46, 43, 38, 36, 31, 25, 22, 18, 13, 9,  4,  0};
    for (int log2 = 2; log2 <= 5; ++log2) {
      for (int i = 0, size = 1 << log2; i < size * size; ++i) {
        const int turn = (2 * (i % size) + 1) * (i / size) * (32 / size) % 128;
        const int angle = turn > 64 ? 128 - turn : turn;
        const auto value = static_cast<int8_t>(angle > 32 ? -cosines[64 - angle] : cosines[angle]);
        forward[start_of(log2) + i] = value;
        inverse[start_of(log2) + i % size * size + i / size] = value;
      }
    }
  }
};

FL_TABLE DctMatrices dct_matrices;

/// A value for each sample of a tree: 32x32 of luma, and below them Cb and Cr side by side.
class Sheet {
 public:
  /// A word more than a row keeps the rows of a warp's groups in different banks.
  static constexpr int pitch = 36;

  /// So many groups across and down from the corner of this group's TB.
  FL_CODE int16_t* tile(const Group& group, int across, int down) {
    const Point corner = group.block_in({0, 0, log2_tree});
    const int x = corner.x + 4 * across + (group.plane == 2 ? 16 : 0);
    return &values_[(corner.y + 4 * down + (group.plane > 0 ? 32 : 0)) * pitch + x];
  }

  FL_CODE int16_t* own_tile(const Group& group) { return tile(group, group.at.x, group.at.y); }

  FL_CODE const int16_t* luma(int x, int y) const { return &values_[y * pitch + x]; }

 private:
  alignas(16) int16_t values_[48 * pitch];
};

using Tile = int[4][4];

/// One of a transform's two stages, as a product of matrices. A thread works out 4x4 of it: the
/// outputs in the `outputs`th four, of the rows in the `rows`th four. Each output is a row of
/// `tile`, so the result is transposed, as the next stage needs it.
FL_CODE void transform_tile(const int8_t* matrices, const Group& group, int outputs, Sheet& sheet,
                            int rows, int shift, Tile& tile) {
  FL_UNROLL
  for (int i = 0; i < 16; ++i) tile[i / 4][i % 4] = 1 << (shift - 1);
  dot_rows(matrices + DctMatrices::start_of(group.log2) + (4 * outputs << group.log2),
           sheet.tile(group, 0, rows), Sheet::pitch, 1 << group.log2, tile);
  FL_UNROLL
  for (int i = 0; i < 16; ++i) tile[i / 4][i % 4] >>= shift;
}

template <class Value>
FL_CODE void load_tile(const Value* from, Tile& tile, int pitch = Sheet::pitch) {
  FL_UNROLL
  for (int y = 0; y < 4; ++y) load_quad(from + y * pitch, tile[y]);
}

/// It clips to 16 bits, as the inverse transform must between its stages.
template <class Value>
FL_CODE void store_tile(const Tile& tile, Value* to, int pitch = Sheet::pitch) {
  FL_UNROLL
  for (int y = 0; y < 4; ++y) store_quad(tile[y], to + y * pitch);
}

/// Between the coefficients of luma or of chroma and their levels (8.6.2 and 8.6.3). Each `log2` is
/// that of the TB.
class Quantiser {
 public:
  /// in_steps() has this many bits after the point.
  static constexpr int fraction_bits = 6;

  Quantiser() = default;
  FL_CODE Quantiser(bool chroma, int luma_qp, int depth) : depth_(depth) {
    const int qp = std::max((chroma ? chroma_qp(luma_qp) : luma_qp) + 6 * (depth - 8), 0);
    using LevelScale = ImmediateTable<8, 40, 45, 51, 57, 64, 72>;
    scale_ = LevelScale::at(qp % 6) << qp / 6;
    reciprocal_ = small_quotient(1 << 20, LevelScale::at(qp % 6));
    shift_ = 29 + qp / 6 - depth - fraction_bits;
  }

  FL_CODE int in_steps(int coefficient, int log2) const {
    return absolute(coefficient) * reciprocal_ >> (shift_ - log2);
  }

  /// It is not clipped.
  FL_CODE int scaled(int level, int log2) const {
    const int shift = depth_ + log2 - 9;
    return (level * scale_ + (1 << (shift - 1))) >> shift;
  }

 private:
  int depth_;
  int scale_;
  int reciprocal_;
  int shift_;
};

}  // namespace fl::hevc
