#pragma once

#include <algorithm>
#include <cstdint>

#include "codec/common/picture.hpp"
#include "codec/hevc/namespace.hpp"

namespace fl::hevc {

/// A coding tree block (CTB) is 64x64 luma samples. Most passes work on a quarter of one, a *tree*,
/// which is the largest transform block. It has 4x4 *cells* of the smallest coding unit (CU).
inline constexpr int log2_ctb = 6;
inline constexpr int log2_tree = 5;
inline constexpr int log2_cell = 3;
inline constexpr int cells_in_tree = 16;

/// A square of a quadtree, in luma samples.
struct Node {
  int x;
  int y;
  int log2;

  constexpr int size() const { return 1 << log2; }
  constexpr int cells() const { return 1 << 2 * (log2 - log2_cell); }

  constexpr bool holds(int at_x, int at_y) const { return ((at_x ^ x) | (at_y ^ y)) >> log2 == 0; }

  /// The node of that size in which this one starts.
  constexpr Node resized(int new_log2) const {
    return {x >> new_log2 << new_log2, y >> new_log2 << new_log2, new_log2};
  }

  constexpr bool starts(int other_log2) const { return ((x | y) & ((1 << other_log2) - 1)) == 0; }

  /// Quarters and cells are numbered in z-scan order (6.5.2).
  constexpr Node quarter(int i) const {
    return {x + ((i & 1) << (log2 - 1)), y + (i >> 1 << (log2 - 1)), log2 - 1};
  }

  constexpr Node cell(int i) const {
    const auto even_bits = [](int bits) { return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4); };
    return {x + 8 * even_bits(i), y + 8 * even_bits(i >> 1), log2_cell};
  }

  /// Of its first cell, within the CTB.
  constexpr int z_order() const {
    const auto spread = [](int at) { return (at >> 3 & 1) | (at >> 2 & 4) | (at >> 1 & 16); };
    return spread(x) | spread(y) << 1;
  }

  constexpr int first_cell() const { return z_order() % cells_in_tree; }
};

/// The picture as it is coded: whole cells, with samples of `depth` bits.
struct Grid {
  int width;
  int height;
  int depth;
  int log2_slice = 13;  ///< Of a slice's height. By default, one holds any picture.

  static constexpr Grid covering(int width, int height, int depth) {
    return {(width + 7) / 8 * 8, (height + 7) / 8 * 8, depth};
  }

  /// For an IDR picture, in which each CU waits for its neighbours: slices shorten that chain. With
  /// 2^16 samples for each, no level limits their number (A.4.2).
  constexpr Grid in_slices() const {
    constexpr int most = 8;
    Grid cut = *this;
    while (cut.log2_slice > 8 && down(cut.log2_slice - 1) <= std::min(most, width * height >> 16))
      --cut.log2_slice;
    return cut;
  }

  constexpr int ctb_rows_in_slice() const { return 1 << (log2_slice - log2_ctb); }
  constexpr bool starts_slice(int y) const { return (y & ((1 << log2_slice) - 1)) == 0; }

  constexpr int across(int log2) const { return (width + (1 << log2) - 1) >> log2; }
  constexpr int down(int log2) const { return (height + (1 << log2) - 1) >> log2; }
  constexpr int count(int log2) const { return across(log2) * down(log2); }

  /// Nodes of one size are numbered row by row.
  constexpr int index(int x, int y, int log2) const {
    return (y >> log2) * across(log2) + (x >> log2);
  }
  constexpr int index(Node node) const { return index(node.x, node.y, node.log2); }
  FL_CODE Node node(int index, int log2) const {
    const int row = small_quotient(index, across(log2));
    return {(index - row * across(log2)) << log2, row << log2, log2};
  }

  constexpr bool holds(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
  constexpr bool starts_inside(Node node) const { return node.x < width && node.y < height; }

  /// One that crosses the picture's edge has to be split (7.3.8.4).
  constexpr bool fits(Node node) const {
    return node.x + node.size() <= width && node.y + node.size() <= height;
  }

  /// Whether a sample is coded before a node, in its slice (6.4.1).
  constexpr bool is_available(int x, int y, Node to) const {
    const auto order = [](Node at) { return (at.y >> 6 << 16) + (at.x >> 6 << 6) + at.z_order(); };
    return holds(x, y) && (y ^ to.y) >> log2_slice == 0 && order({x, y, log2_cell}) < order(to);
  }

  /// Rate control and the lowres search count in the macroblocks of H.264.
  constexpr MbGrid mbs() const { return {across(4), down(4)}; }

  constexpr int max_sample() const { return (1 << depth) - 1; }
};

/// Both depths are kept in 16 bits, so that one compilation of the passes serves both.
using Sample = uint16_t;
using SamplePlane = BasicPlaneView<Sample>;
using ConstSamplePlane = BasicPlaneView<const Sample>;
using Picture = BasicPictureView<Sample>;
using ConstPicture = BasicPictureView<const Sample>;

/// Of the coordinates in a plane, against those of luma.
constexpr int subsampling(int plane) {
  return plane > 0 ? 1 : 0;
}

}  // namespace fl::hevc
