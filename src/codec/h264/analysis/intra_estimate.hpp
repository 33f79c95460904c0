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
    Warp::each(16, [&](int block) { estimate(source, block); });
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

  /// One transform serves all three modes, as each predicts only the first row or column of it.
  FL_CODE void estimate(const MbSamples& source, int block) {
    const Edges& edges = edges_[block / 4];
    const Four top_row = load_aligned(&edges.top_row[block % 2 * 4]);
    const Four left_column = load_aligned(&edges.left_column[block % 4 / 2 * 4]);
    int inner = 0;
    int row = 0;  // These two are without the DC.
    int column = 0;
    int vertical = 0;
    int horizontal = 0;
    int flat = 0;
    FL_UNROLL
    for (int x = 0; x < 4; ++x) {
      const auto across = [&](int y) {
        return dot4(rows_of(source, block)(y), hadamard_signs(x), 0);
      };
      const int pairs[2][2] = {{across(0) + across(1), across(2) + across(3)},
                               {across(0) - across(1), across(2) - across(3)}};
      FL_UNROLL
      for (int y = 0; y < 4; ++y) {
        const int value = pairs[y / 2][0] + (y % 2 == 0 ? 1 : -1) * pairs[y / 2][1];
        if (y == 0) vertical += absolute(value - 4 * dot4(top_row, hadamard_signs(x), 0));
        if (x == 0) horizontal += absolute(value - 4 * dot4(left_column, hadamard_signs(y), 0));
        if (x == 0 && y == 0) {
          flat = absolute(value - 16 * edges.dc());
        } else {
          (y == 0 ? row : x == 0 ? column : inner) += absolute(value);
        }
      }
    }
    costs_[block] = (inner + column + vertical) >> 1;
    costs_[16 + block] = (inner + row + horizontal) >> 1;
    costs_[32 + block] = (inner + row + column + flat) >> 1;
  }

  Edges edges_[4];
  alignas(16) int costs_[48];  ///< For each mode, each block.
};

}  // namespace fl::h264
