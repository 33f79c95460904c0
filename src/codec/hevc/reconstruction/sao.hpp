#pragma once

#include "codec/hevc/reconstruction/group.hpp"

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
};

enum class SaoMerge : uint8_t { none, left, up };

/// Cb and Cr are both on or off, and both by bands or by the same edge class.
struct Sao {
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
      : depth_(grid.depth) {
    const int width = grid.width >> subsampling(plane);
    const int height = grid.height >> subsampling(plane);
    FL_UNROLL
    for (int i = 0; i < 36; ++i) {
      const int x = at.x - 1 + i % 6;
      const int y = at.y - 1 + i / 6;
      samples_[i / 6][i % 6] =
          x >= 0 && y >= 0 && x < width && y < height ? *picture[plane].at(x, y) : outside;
    }
  }

  /// These take the samples in rows, from 0 to 15.
  FL_CODE int sample(int i) const { return samples_[1 + i / 4][1 + i % 4]; }
  FL_CODE int band_bin(int i) const { return sao_edge_bins + (sample(i) >> (depth_ - 5)); }

  /// From 0 for a valley to 3 for a peak, or -1 on a slope and at the picture's edge.
  FL_CODE int category(int i, int edge_class) const {
    const int dx = edge_class == 1 ? 0 : edge_class == 3 ? -1 : 1;
    const int dy = edge_class == 0 ? 0 : 1;
    const int a = samples_[1 + i / 4 - dy][1 + i % 4 - dx];
    const int b = samples_[1 + i / 4 + dy][1 + i % 4 + dx];
    const int shape = clamp(sample(i) - a, -1, 1) + clamp(sample(i) - b, -1, 1);
    using EdgeIdx = ImmediateTable<4, 1, 2, 0, 3, 4>;
    return (EdgeIdx::at(shape + 2) - 1) | (a | b) >> 31;
  }

 private:
  static constexpr int outside = -1;

  int depth_;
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
    const auto write = [&](auto value) {
      FL_UNROLL
      for (int i = 0; i < 16; ++i)
        *args.filtered[plane].at(at.x + i % 4, at.y + i / 4) = static_cast<Sample>(value(i));
    };
    if (!sao.on)
      return write([&](int i) { return *args.deblocked[plane].at(at.x + i % 4, at.y + i / 4); });

    const SaoWindow window(grid, args.deblocked, plane, at);
    const auto offset_by = [&](auto index_of) {
      write([&](int i) {
        int offset = 0;
        FL_UNROLL
        for (int k = 0; k < 4; ++k) offset = index_of(i) == k ? sao.offsets[k] : offset;
        return clamp(window.sample(i) + offset, 0, grid.max_sample());
      });
    };
    if (sao.by_bands()) offset_by([&](int i) { return window.band_bin(i) - sao.first_bin; });
    FL_UNROLL
    for (int edge_class = 0; edge_class < 4; ++edge_class) {
      if (sao.first_bin == 4 * edge_class)
        offset_by([&](int i) { return window.category(i, edge_class); });
    }
  }
};

}  // namespace fl::hevc
