#pragma once

#include <algorithm>

#include "codec/hevc/reconstruction/intra_prediction.hpp"

namespace fl::hevc {

/// The direction in which a tree's luma runs, which spares trying most intra modes.
class Grain {
 public:
  FL_CODE void measure(const Sheet& source, int depth) {
    TreeTeam::each(cells_in_tree, [&](int i) { tensors_[i] = {}; });
    TreeTeam::each(6 * cells_in_tree,
                   [&](int task) { add_gradients(source, depth, task / 6, task % 6); });
  }

  /// The angular mode along which the source of a CU changes least.
  FL_CODE int likeliest_angle(Node cu) const {
    Tensor grain{};
    FL_NO_UNROLL
    for (int i = 0; i < cu.cells(); ++i) {
      grain.straight += tensors_[cu.first_cell() + i].straight;
      grain.slanted += tensors_[cu.first_cell() + i].slanted;
    }
    int best = 0;
    int64_t most = -1;
    FL_UNROLL
    for (int i = 0; i <= 8; ++i) {
      // The cosine and the sine of twice the angle.
      const int slope = IntraAngles::at(i);
      const int cosine = 4096 * (32 * 32 - slope * slope) / (32 * 32 + slope * slope);
      const int sine = 4096 * 64 * slope / (32 * 32 + slope * slope);
      const int64_t match =
          int64_t{absolute(grain.straight)} * cosine + int64_t{absolute(grain.slanted)} * sine;
      best = match > most ? i : best;
      most = std::max(most, match);
    }
    const int turn = grain.slanted < 0 ? -best : best;
    return grain.straight >= 0 ? intra_vertical + turn : intra_horizontal - turn;
  }

 private:
  /// What tells a direction, of the structure tensor: the sums of the gradients' x x - y y, and of
  /// twice x y.
  struct Tensor {
    int straight;
    int slanted;
  };

  /// Sobel's, for one of the six rows of a cell's six by six inner samples.
  FL_CODE void add_gradients(const Sheet& source, int depth, int cell, int row) {
    const Node at = Node{0, 0, log2_tree}.cell(cell);
    int samples[3][8];
    FL_UNROLL
    for (int i = 0; i < 6; ++i)
      load_quad(source.luma(at.x + i % 2 * 4, at.y + row + i / 2), &samples[i / 2][i % 2 * 4]);
    const auto column = [&](int x) { return samples[0][x] + 2 * samples[1][x] + samples[2][x]; };
    const auto rise = [&](int x) { return samples[2][x] - samples[0][x]; };
    Tensor sum{};
    FL_UNROLL
    for (int x = 0; x < 6; ++x) {
      const int across = column(x + 2) - column(x);
      const int down = rise(x) + 2 * rise(x + 1) + rise(x + 2);
      sum.straight += across * across - down * down;
      sum.slanted += 2 * across * down;
    }
    atomic_add(tensors_[cell].straight, sum.straight >> 2 * (depth - 8));
    atomic_add(tensors_[cell].slanted, sum.slanted >> 2 * (depth - 8));
  }

  Tensor tensors_[cells_in_tree];
};

}  // namespace fl::hevc
