#pragma once

#include <algorithm>

#include "codec/common/distortion.hpp"
#include "codec/h264/reconstruction/mb_samples.hpp"

namespace fl::h264 {

/// What intra prediction might cost, before any neighbour is reconstructed: the best of the
/// vertical, horizontal and DC modes for each quadrant, predicted from the source picture itself.
class IntraEstimate {
 public:
  FL_CODE int satd_of(ConstPlaneView luma, int mb_x, int mb_y, const MbSamples& source) {
    Warp::each(32, [&](int i) {
      const int left = 16 * mb_x + (i & 8);
      const int top = 16 * mb_y + (i & 16) / 2;
      Edges& edges = edges_[i / 8];
      edges.top_row[i % 8] = *luma.at(left + i % 8, top > 0 ? top - 1 : 0);
      edges.left_column[i % 8] = *luma.at(left > 0 ? left - 1 : 0, top + i % 8);
    });
    Warp::each(32, [&](int i) {
      const int block = i % 16;
      const Edges& edges = edges_[block / 4];
      const Four top_row = load_aligned(&edges.top_row[block % 2 * 4]);
      const Four left_column = load_aligned(&edges.left_column[block % 4 / 2 * 4]);
      costs_[i] = satd(rows_of(source, block), [&](int row) {
        return i < 16 ? top_row : repeat_four(sample_of(left_column, row));
      });
    });
    Warp::each(16, [&](int block) {
      const Four dc = repeat_four(edges_[block / 4].dc());
      costs_[32 + block] = satd(rows_of(source, block), [&](int) { return dc; });
    });
    return Warp::sum(4, [&](int quadrant) {
      const auto cost = [&](int mode) {
        const int* const blocks = &costs_[16 * mode + 4 * quadrant];
        return blocks[0] + blocks[1] + blocks[2] + blocks[3];
      };
      return std::min({cost(0), cost(1), cost(2)});
    });
  }

 private:
  struct alignas(16) Edges {
    uint8_t top_row[8];
    uint8_t left_column[8];

    FL_CODE int dc() const {
      int sum = 8;
      FL_UNROLL
      for (int i = 0; i < 8; i += 4) {
        sum = sad4(load_aligned(&top_row[i]), 0, sum);
        sum = sad4(load_aligned(&left_column[i]), 0, sum);
      }
      return sum >> 4;
    }
  };

  Edges edges_[4];
  alignas(16) int costs_[48];  ///< For each mode, each block.
};

}  // namespace fl::h264
