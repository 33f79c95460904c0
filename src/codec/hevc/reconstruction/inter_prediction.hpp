#pragma once

#include "codec/hevc/reconstruction/transform.hpp"

/// Fractional sample interpolation (8.5.3.3.3). A whole position is filtered like the others, with
/// one tap of 64, which gives the same result as the standard's special cases.
namespace fl::hevc {

/// fL and fC (Tables 8-8 and 8-9).
FL_TABLE int8_t luma_taps[4][8] = {{0, 0, 0, 64, 0, 0, 0, 0},
                                   {-1, 4, -10, 58, 17, -5, 1, 0},
                                   {-1, 4, -11, 40, 40, -11, 4, -1},
                                   {0, 1, -5, 17, 58, -10, 4, -1}};
FL_TABLE int8_t chroma_taps[8][4] = {{0, 64, 0, 0},    {-2, 58, 10, -2}, {-4, 54, 16, -2},
                                     {-6, 46, 28, -4}, {-4, 36, 36, -4}, {-4, 28, 46, -6},
                                     {-2, 16, 54, -4}, {-2, 10, 58, -2}};

/// The rows that a square of `Side` samples needs, filtered across.
template <int Side, int Taps>
class FilteredRows {
 public:
  /// Beyond `last`, the plane's last sample, and before its first, those are repeated.
  FL_CODE FilteredRows(ConstSamplePlane plane, Point last, int depth, Point at,
                       const int8_t* taps) {
    constexpr int span = Side + Taps - 1;
    constexpr int before = Taps / 2 - 1;
    const bool inside = at.x >= before && at.x - before + span - 1 <= last.x;
    FL_UNROLL
    for (int y = 0; y < span; ++y) {
      const Sample* const row = plane.at(0, clamp(at.y - before + y, 0, last.y));
      int16_t line[span];
      if (inside) {
        FL_UNROLL
        for (int x = 0; x < span; ++x) line[x] = static_cast<int16_t>(row[at.x - before + x]);
      } else {
        FL_UNROLL
        for (int x = 0; x < span; ++x)
          line[x] = static_cast<int16_t>(row[clamp(at.x - before + x, 0, last.x)]);
      }
      int sums[Side] = {};
      FL_UNROLL
      for (int k = 0; k < Taps; ++k) {
        FL_UNROLL
        for (int x = 0; x < Side; ++x) sums[x] += taps[k] * line[x + k];
      }
      FL_UNROLL
      for (int x = 0; x < Side; ++x) rows_[y][x] = sums[x] >> (depth - 8);
    }
  }

  /// Filters a row downwards, and rounds it to `depth` bits (8.5.3.3.4.2). It is not clipped.
  FL_CODE void finish(int y, const int8_t* taps, int depth, int (&row)[Side]) const {
    FL_UNROLL
    for (int x = 0; x < Side; ++x) row[x] = 1 << (19 - depth);
    FL_UNROLL
    for (int k = 0; k < Taps; ++k) {
      FL_UNROLL
      for (int x = 0; x < Side; ++x) row[x] += taps[k] * rows_[y + k][x];
    }
    FL_UNROLL
    for (int x = 0; x < Side; ++x) row[x] >>= 20 - depth;
  }

 private:
  int rows_[Side + Taps - 1][Side];
};

/// Of the 4x4 samples that start at `at` in a plane.
FL_CODE void predict_inter(const Grid& grid, const ConstPicture& reference, int plane, Point at,
                           Mv mv, Tile& tile) {
  const int shift = subsampling(plane);
  const Point last{(grid.width >> shift) - 1, (grid.height >> shift) - 1};
  const Point from{at.x + (mv.x() >> (2 + shift)), at.y + (mv.y() >> (2 + shift))};
  const auto finish = [&](const auto& rows, const int8_t* taps) {
    FL_UNROLL
    for (int y = 0; y < 4; ++y) rows.finish(y, taps, grid.depth, tile[y]);
  };
  if (mv == Mv(0, 0)) {
    FL_UNROLL
    for (int i = 0; i < 16; ++i)
      tile[i / 4][i % 4] = *reference[plane].at(at.x + i % 4, at.y + i / 4);
  } else if (plane == 0) {
    finish(FilteredRows<4, 8>(reference[0], last, grid.depth, from, luma_taps[mv.x() & 3]),
           luma_taps[mv.y() & 3]);
  } else {
    finish(FilteredRows<4, 4>(reference[plane], last, grid.depth, from, chroma_taps[mv.x() & 7]),
           chroma_taps[mv.y() & 7]);
  }
  FL_UNROLL
  for (int i = 0; i < 16; ++i) tile[i / 4][i % 4] = clamp(tile[i / 4][i % 4], 0, grid.max_sample());
}

}  // namespace fl::hevc
