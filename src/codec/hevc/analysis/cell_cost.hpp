#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"

/// Quick measures of how well a cell's luma is predicted, in 8 bits. A block of 8x8 is given as a
/// function of the row and of its half.
namespace fl::hevc {

/// Rounded.
FL_CODE int to_8_bits(int sample, int depth) {
  return (sample + (1 << (depth - 8) >> 1)) >> (depth - 8);
}

/// A tree's luma, cell by cell.
class TreeLuma {
 public:
  /// With `transposed`, each cell's rows are its columns.
  template <class Team>
  FL_CODE void load(ConstSamplePlane source, Node tree, int depth, bool transposed = false) {
    Team::each(16 * cells_in_tree, [&](int i) {
      const Node cell = tree.cell(i / 16);
      const int row = i % 16 / 2;
      words_[i / 16][i % 16] = clip_four([&](int k) {
        const int column = i % 2 * 4 + k;
        return to_8_bits(
            *source.at(cell.x + (transposed ? row : column), cell.y + (transposed ? column : row)),
            depth);
      });
    });
  }

  FL_CODE auto cell(int index) const {
    return [words = words_[index]](int y, int half) { return words[2 * y + half]; };
  }

 private:
  Four words_[cells_in_tree][17];  ///< The odd word keeps the cells in different banks.
};

template <class A, class B>
FL_CODE int cell_sad(A a, B b) {
  int sad = 0;
  FL_UNROLL
  for (int i = 0; i < 16; ++i) sad = sad4(a(i / 2, i % 2), b(i / 2, i % 2), sad);
  return sad;
}

/// What intra prediction might leave of a cell, by the SAD between its rows or between its columns.
/// For noise it is the SAD from the mean.
template <class A>
FL_CODE int cell_roughness(A cell) {
  const int down = cell_sad(cell, [&](int y, int half) { return cell(y ^ 1, half); });
  const int across =
      cell_sad(cell, [&](int y, int half) { return pick_four(cell(y, half), 0, 0x2301); });
  return std::min(down, across) * 3 / 4;
}

/// Estimates the cost of coding a residual from its Hadamard transform. A coefficient that is too
/// small to be coded costs its squared error, and a larger one ever more bits. So the one measure
/// suits blocks that will be skipped, as the SSD does, and those that will not, as the SATD does.
class CellCost {
 public:
  /// So that those of a tree add up to less than `impossible`.
  static constexpr int most = 1 << 19;

  FL_CODE explicit CellCost(const Costs& costs)
      : costs_(costs), threshold_(costs.step() * 17 >> 10), slope_(costs.step() * 8 >> 10) {}

  template <class A, class B>
  FL_CODE int of(A source, B prediction) const {
    int values[8][8];
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      int four[4];
      hadamard_row(source(i / 2, i % 2), prediction(i / 2, i % 2), four);
      FL_UNROLL
      for (int x = 0; x < 4; ++x) values[i / 2][i % 2 * 4 + x] = four[x];
    }
    FL_UNROLL
    for (int span = 1; span < 8; span *= 2) {
      FL_UNROLL
      for (int y = 0; y < 8; ++y) {
        FL_UNROLL
        for (int x = 0; x < 8; ++x) {
          if ((y & span) == 0) butterfly(values[y][x], values[y + span][x]);
        }
      }
    }
    int squares = 0;
    int excess = 0;
    FL_UNROLL
    for (auto& row : values) {
      FL_UNROLL
      for (int x = 0; x < 4; ++x) butterfly(row[x], row[x + 4]);
      FL_UNROLL
      for (const int value : row) {
        const int magnitude = absolute(value);
        const int bounded = std::min(magnitude, threshold_);
        squares += bounded * bounded;
        excess += magnitude - bounded;
      }
    }
    // The transform's gain of 8 makes these 64 times the SSD.
    return std::min(costs_.of_ssd(squares + int64_t{slope_} * excess), int{most});
  }

  /// From the sum of absolute differences (SAD), which is much quicker and less exact.
  template <class A, class B>
  FL_CODE int by_sad(A source, B prediction) const {
    return std::min(costs_.of_ssd(int64_t{slope_} * cell_sad(source, prediction) * gain_over_sad),
                    int{most});
  }

 private:
  /// Of the sum of the coefficients' magnitudes: 8 for noise, and less for smooth errors.
  static constexpr int gain_over_sad = 6;

  static FL_CODE void butterfly(int& a, int& b) {
    const int sum = a + b;
    b = a - b;
    a = sum;
  }

  Costs costs_;
  int threshold_;  ///< About half a step, with the transform's gain.
  int slope_;      ///< Of the cost beyond it.
};

}  // namespace fl::hevc
