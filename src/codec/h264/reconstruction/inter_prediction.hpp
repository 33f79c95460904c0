#pragma once

#include "codec/h264/reconstruction/mb_samples.hpp"
#include "codec/h264/reconstruction/reference.hpp"

/// Motion compensation (MC): predicting a block from the reference picture (8.4.2.2).
namespace fl::h264 {

/// The luma that an mv points at, four samples wide. A quarter sample (qpel) is the mean of two
/// samples of the hpel planes (8.4.2.2.1).
class LumaMc {
 public:
  FL_CODE LumaMc(const ConstHpelPlanes& planes, int x, int y, Mv mv)
      : pitch_words_(planes.first.pitch >> 2) {
    const auto at_hpel = [&](int hpel_x, int hpel_y) {
      return planes.at((hpel_x & 1) + 2 * (hpel_y & 1), x + (hpel_x >> 1), y + (hpel_y >> 1));
    };
    const int low_x = mv.x >> 1;
    const int low_y = mv.y >> 1;
    // A diagonal qpel position lies among four hpel positions. It takes the two of them that are
    // half a sample off along one axis only.
    const int crossed = mv.x & mv.y & ~(low_x ^ low_y) & 1;
    first_ = at_hpel(low_x + crossed, low_y);
    second_ = at_hpel(low_x + (mv.x & 1) - crossed, low_y + (mv.y & 1));
  }

  FL_CODE Four operator()(int row) const {
    return average(hpel_row(row), load_four(second_, row * pitch_words_));
  }

  /// The same, and quicker, for an mv of whole or half samples.
  FL_CODE Four hpel_row(int row) const { return load_four(first_, row * pitch_words_); }

 private:
  const uint8_t* first_;
  const uint8_t* second_;
  int pitch_words_;
};

/// Four samples of chroma that an mv points at, by bilinear interpolation (8.4.2.2.2).
FL_CODE Four chroma_mc(const MbGrid& grid, ConstPlaneView plane, int x, int y, Mv mv) {
  const int left = x + (mv.x >> 3);
  const int width = 8 * grid.mb_width;
  const bool inside = left >= 0 && left + 8 <= width;
  int sums[4] = {32, 32, 32, 32};
  FL_UNROLL
  for (int row = 0; row < 2; ++row) {
    const uint8_t* const line =
        plane.at(0, clamp(y + (mv.y >> 3) + row, 0, 8 * grid.mb_height - 1));
    const auto sample = [&](int i) { return line[clamp(left + i, 0, width - 1)]; };
    const Four four = inside ? load_four(line + left) : gather_four(sample);
    const uint32_t row_weight = row == 0 ? 8 - (mv.y & 7) : mv.y & 7;
    const uint32_t weights = row_weight * (8 - (mv.x & 7) + ((mv.x & 7) << 8));
    FL_UNROLL
    for (int i = 0; i < 4; ++i) sums[i] = dot4(four, weights << 8 * i, sums[i]);
    sums[3] += static_cast<int>(weights >> 8) * sample(4);
  }
  return clip_four([&](int i) { return sums[i] >> 6; });
}

/// Predicts a whole macroblock. `mv_of(quadrant)` must lie within its MvRange.
template <class Mvs>
FL_CODE void predict_inter(const MbGrid& grid, const ReferencePicture& reference, int mb_x,
                           int mb_y, Mvs mv_of, MbSamples& prediction) {
  Warp::each(luma_words / 2, [&](int i) {
    const int x = i % 4 * 4;
    const int y = i / 4 * 2;
    const LumaMc luma(reference.luma, 16 * mb_x + x, 16 * mb_y + y, mv_of(y / 8 * 2 + x / 8));
    const Four rows[2] = {luma(0), luma(1)};
    store_aligned(&prediction.at[y][x], rows[0]);
    store_aligned(&prediction.at[y + 1][x], rows[1]);
  });
  Warp::each(mb_words - luma_words, [&](int i) {
    store_aligned(prediction.word(luma_words + i),
                  chroma_mc(grid, reference.chroma[i % 4 / 2], 8 * mb_x + i % 2 * 4,
                            8 * mb_y + i / 4, mv_of(i / 16 * 2 + i % 2)));
  });
}

/// The mvs of one macroblock that stay within the reference's padding and the limits of Annex A.
struct MvRange {
  Mv lowest;
  Mv highest;

  FL_CODE MvRange(const MbGrid& grid, int mb_x, int mb_y) {
    constexpr int beyond_edge = reference_padding - 8;
    const auto limited = [](int to_edge, int limit) {
      return fpel * std::min(to_edge + beyond_edge, limit - 1);
    };
    lowest = make_mv(-limited(16 * mb_x, max_mv_x), -limited(16 * mb_y, max_mv_y));
    highest = make_mv(limited(16 * (grid.mb_width - 1 - mb_x), max_mv_x),
                      limited(16 * (grid.mb_height - 1 - mb_y), max_mv_y));
  }

  FL_CODE Mv clamped(Mv mv) const {
    return make_mv(clamp(mv.x, lowest.x, highest.x), clamp(mv.y, lowest.y, highest.y));
  }
};

}  // namespace fl::h264
