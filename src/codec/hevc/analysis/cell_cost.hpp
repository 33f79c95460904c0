#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"
#include "codec/hevc/reconstruction/transform.hpp"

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
  template <class Team>
  FL_CODE void load(ConstSamplePlane source, Node tree, int depth) {
    Team::each(4 * cells_in_tree, [&](int i) {
      const Node cell = tree.cell(i / 4);
      const int across = i % 2;
      const int down = i / 2 % 2;
      Tile tile;
      load_tile(source.at(cell.x + 4 * across, cell.y + 4 * down), tile, source.pitch);
      FL_UNROLL
      for (int k = 0; k < 4; ++k) {
        words_[i / 4][2 * (4 * down + k) + across] =
            clip_four([&](int x) { return to_8_bits(tile[k][x], depth); });
      }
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
    Tally tally{threshold_};
    FL_UNROLL
    for (auto& row : values) {
      FL_UNROLL
      for (int x = 0; x < 4; ++x) butterfly(row[x], row[x + 4]);
      FL_UNROLL
      for (const int value : row) tally.add(value);
    }
    return cost_of(tally, 0);
  }

  /// Nearly the same in a quarter of the code, for a residual of `depth` bits that comes as four
  /// tiles: `make(i, tile)`. Only their DCs are transformed further.
  template <class Make>
  FL_CODE int of_tiles(int depth, Make make) const {
    Tally tally{threshold_ << (depth - 8)};
    int dcs[4] = {};
    FL_NO_UNROLL
    for (int i = 0; i < 4; ++i) {
      Tile tile;
      make(i, tile);
      FL_UNROLL
      for (auto& row : tile) hadamard(row[0], row[1], row[2], row[3]);
      FL_UNROLL
      for (int k = 0; k < 4; ++k) hadamard(tile[0][k], tile[1][k], tile[2][k], tile[3][k]);
      FL_UNROLL
      for (int k = 1; k < 16; ++k) tally.add(2 * tile[k / 4][k % 4]);
      FL_UNROLL
      for (int k = 0; k < 4; ++k) dcs[k] = k < 3 ? dcs[k + 1] : tile[0][0];
    }
    hadamard(dcs[0], dcs[1], dcs[2], dcs[3]);
    FL_UNROLL
    for (const int value : dcs) tally.add(value);
    return cost_of(tally, depth - 8);
  }

  /// From the sum of absolute differences (SAD) of four rows, which is much quicker and less exact.
  template <class A, class B>
  FL_CODE int by_sad(A source, B prediction) const {
    int sad = 0;
    FL_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int y = ImmediateTable<3, 0, 2, 5, 7>::at(i / 2);
      sad = sad4(source(y, i % 2), prediction(y, i % 2), sad);
    }
    return std::min(costs_.of_ssd(int64_t{slope_} * sad * 2 * gain_over_sad), int{most});
  }

 private:
  /// Of the sum of the coefficients' magnitudes: 8 for noise, and less for smooth errors.
  static constexpr int gain_over_sad = 6;

  /// Of coefficients with a gain of 8, which makes `squares` 64 times their SSD.
  struct Tally {
    int threshold;
    uint32_t squares = 0;  ///< With 10 bits, it only just fits.
    int excess = 0;

    FL_CODE void add(int coefficient) {
      const int bounded = std::min(absolute(coefficient), threshold);
      squares += bounded * bounded;
      excess += absolute(coefficient) - bounded;
    }
  };

  FL_CODE int cost_of(const Tally& tally, int extra_bits) const {
    const int64_t ssd =
        (tally.squares >> 2 * extra_bits) + int64_t{slope_} * (tally.excess >> extra_bits);
    return std::min(costs_.of_ssd(ssd), int{most});
  }

  static FL_CODE void hadamard(int& a, int& b, int& c, int& d) {
    butterfly(a, b);
    butterfly(c, d);
    butterfly(a, c);
    butterfly(b, d);
  }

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
