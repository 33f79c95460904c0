#pragma once

#include <algorithm>

#include "codec/hevc/reconstruction/transform.hpp"

/// Sample adaptive offset (SAO), 8.7.3.
namespace fl::hevc {

/// A sample falls into one of four categories for each of four edge classes, and into one of 32
/// bands. These *bins* are numbered in that order, and SAO gives offsets to four that are in a row.
inline constexpr int sao_edge_bins = 16;
inline constexpr int sao_bins = sao_edge_bins + 32;

struct SaoOffsets {
  bool on;
  uint8_t first_bin;
  int8_t offsets[4];

  constexpr bool by_bands() const { return first_bin >= sao_edge_bins; }

  /// All edge classes but the first compare a sample with the rows above and below it.
  constexpr bool crosses_rows() const { return on && first_bin >= 4 && !by_bands(); }
};

enum class SaoMerge : uint8_t { none, left, up };

/// Cb and Cr are both on or off, and both by bands or by the same edge class.
struct alignas(4) Sao {
  SaoOffsets planes[3];
  SaoMerge merge;
};

constexpr int max_sao_offset(int depth) {
  return (1 << (depth - 5)) - 1;
}

/// 4x4 deblocked samples, and those around them.
class SaoWindow {
 public:
  FL_CODE SaoWindow(const Grid& grid, const ConstPicture& picture, int plane, Point at)
      : depth_(grid.depth),
        at_left_(at.x == 0),
        at_right_(at.x + 4 == grid.width >> subsampling(plane)),
        at_top_(at.y == 0),
        at_bottom_(at.y + 4 == grid.height >> subsampling(plane)) {
    FL_UNROLL
    for (int y = 0; y < 6; ++y) {
      const int down = clamp(y - 1, at_top_ ? 0 : -1, at_bottom_ ? 3 : 4);
      const Sample* const row = picture[plane].at(at.x, at.y + down);
      samples_[y][0] = row[at_left_ ? 0 : -1];
      load_quad(row, &samples_[y][1]);
      samples_[y][5] = row[at_right_ ? 3 : 4];
    }
  }

  /// These take the samples in rows, from 0 to 15.
  FL_CODE int sample(int i) const { return samples_[1 + i / 4][1 + i % 4]; }
  FL_CODE int band_bin(int i) const { return sao_edge_bins + (sample(i) >> (depth_ - 5)); }

  /// From -2 for a valley to 2 for a peak. It is 0 on a slope and at the picture's edge.
  FL_CODE int shape(int i, int edge_class) const {
    const int x = i % 4;
    const int y = i / 4;
    const int dx = edge_class == 1 ? 0 : edge_class == 3 ? -1 : 1;
    const int dy = edge_class == 0 ? 0 : 1;
    // In this form, neighbours share a term.
    const auto rise = [&](int from_x, int from_y) {
      return clamp(samples_[1 + from_y + dy][1 + from_x + dx] - samples_[1 + from_y][1 + from_x],
                   -1, 1);
    };
    const bool at_edge = (dx != 0 && ((x == 0 && at_left_) || (x == 3 && at_right_))) ||
                         (dy != 0 && ((y == 0 && at_top_) || (y == 3 && at_bottom_)));
    return at_edge ? 0 : rise(x - dx, y - dy) - rise(x, y);
  }

  /// That of an edge class's first to fourth bin.
  static constexpr int shape_of_bin(int k) { return k < 2 ? k - 2 : k - 1; }

 private:
  int depth_;
  bool at_left_;
  bool at_right_;
  bool at_top_;
  bool at_bottom_;
  int samples_[6][6];
};

/// From the deblocked picture to the one that is shown. An item is 4x4 samples of one plane.
struct ApplySao {
  struct Args {
    Grid grid;
    bool enabled;
    CtbMap<const Sao> saos;
    ConstPicture deblocked;
    Picture filtered;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return slots_in_cell * args.grid.count(log2_cell); }

  static FL_CODE void run(const Args& args, int item) {
    // Each row of cells has two rows of luma, and one in which Cb and Cr lie side by side.
    const Grid& grid = args.grid;
    const int row = item / (grid.width / 4);
    const int x = item % (grid.width / 4) * 4;
    const int plane = row % 3 < 2 ? 0 : 2 * x < grid.width ? 1 : 2;
    const Point at = plane == 0 ? Point{x, row / 3 * 8 + row % 3 * 4}
                                : Point{x - (plane - 1) * grid.width / 2, row / 3 * 4};
    const SaoOffsets sao = args.enabled
                               ? args.saos.at(at.x << subsampling(plane), row / 3 * 8).planes[plane]
                               : SaoOffsets{};
    Tile tile;
    load_tile(args.deblocked[plane].at(at.x, at.y), tile, args.deblocked[plane].pitch);
    if (sao.on) add_offsets(SaoWindow(grid, args.deblocked, plane, at), sao, grid, tile);
    store_tile(tile, args.filtered[plane].at(at.x, at.y), args.filtered[plane].pitch);
  }

 private:
  static FL_CODE void add_offsets(const SaoWindow& window, const SaoOffsets& sao, const Grid& grid,
                                  Tile& tile) {
    const auto offset_by = [&](auto is_in_bin) {
      FL_UNROLL
      for (int i = 0; i < 16; ++i) {
        int offset = 0;
        FL_UNROLL
        for (int k = 0; k < 4; ++k) offset = is_in_bin(i, k) ? sao.offsets[k] : offset;
        tile[i / 4][i % 4] = clamp(window.sample(i) + offset, 0, grid.max_sample());
      }
    };
    if (sao.by_bands())
      offset_by([&](int i, int k) { return window.band_bin(i) - sao.first_bin == k; });
    FL_UNROLL
    for (int edge_class = 0; edge_class < 4; ++edge_class) {
      if (sao.first_bin != 4 * edge_class) continue;
      offset_by(
          [&](int i, int k) { return window.shape(i, edge_class) == SaoWindow::shape_of_bin(k); });
    }
  }
};

}  // namespace fl::hevc
