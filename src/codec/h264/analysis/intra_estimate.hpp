#pragma once

#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// What intra prediction might cost, before any neighbour is reconstructed: the best of three plain
/// modes for each quadrant, predicted from the source itself.
class IntraEstimate {
 public:
  FL_CODE int of(const Job& job, int x, int y, const MbSamples& source) {
    Warp::each(32, [&](int i) {
      const int left = 16 * x + (i & 8);
      const int top = 16 * y + (i & 16) / 2;
      Edges& edges = edges_[i / 8];
      edges.above[i % 8] = *job.source[0].at(left + i % 8, top > 0 ? top - 1 : 0);
      edges.beside[i % 8] = *job.source[0].at(left > 0 ? left - 1 : 0, top + i % 8);
    });
    Warp::each(32, [&](int i) {
      const int block = i % 16;
      const Edges& edges = edges_[block / 4];
      const Four above = load_aligned(&edges.above[block % 2 * 4]);
      const Four beside = load_aligned(&edges.beside[block % 4 / 2 * 4]);
      costs_[i] = satd(rows_of(source, block), [&](int row) {
        return i < 16 ? above : sample_of(beside, row) * 0x01010101U;
      });
    });
    Warp::each(16, [&](int block) {
      const Four mean = edges_[block / 4].mean() * 0x01010101U;
      costs_[32 + block] = satd(rows_of(source, block), [&](int) { return mean; });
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
    uint8_t above[8];
    uint8_t beside[8];

    FL_CODE int mean() const {
      int sum = 8;
      FL_UNROLL
      for (int i = 0; i < 8; i += 4) {
        sum = sad4(load_aligned(&above[i]), 0, sum);
        sum = sad4(load_aligned(&beside[i]), 0, sum);
      }
      return sum >> 4;
    }
  };

  Edges edges_[4];
  alignas(16) int costs_[48];
};

}  // namespace fl::h264
