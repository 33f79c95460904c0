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
      : origin_(planes.first.origin), pitch_words_(planes.first.pitch >> 2) {
    const auto at_hpel = [&](int hpel_x, int hpel_y) {
      return planes.offset_of((hpel_x & 1) + 2 * (hpel_y & 1), x + (hpel_x >> 1),
                              y + (hpel_y >> 1));
    };
    const int low_x = mv.x() >> 1;
    const int low_y = mv.y() >> 1;
    // A diagonal qpel position lies among four hpel positions. It takes the two of them that are
    // half a sample off along one axis only.
    const int crossed = mv.x() & mv.y() & ~(low_x ^ low_y) & 1;
    low_ = at_hpel(low_x, low_y);
    first_ = at_hpel(low_x + crossed, low_y);
    second_ = at_hpel(low_x + (mv.x() & 1) - crossed, low_y + (mv.y() & 1));
  }

  FL_CODE Four operator()(int row) const { return average(load(first_, row), load(second_, row)); }

  /// The same, and quicker, for an mv of whole or half samples.
  FL_CODE Four hpel_row(int row) const { return load(low_, row); }

 private:
  FL_CODE Four load(int offset, int row) const {
    return load_four_beyond(origin_, offset, row * pitch_words_);
  }

  const uint8_t* origin_;
  int pitch_words_;
  int low_;
  int first_;
  int second_;
};

/// Four samples of chroma that an mv points at, by bilinear interpolation (8.4.2.2.2).
FL_CODE Four chroma_mc(const MbGrid& grid, ConstPlaneView plane, int x, int y, Mv mv) {
  // The five samples of a row lie in two aligned words. Beyond the picture its edge is repeated.
  const int left = x + (mv.x() >> 3);
  const int start = clamp(left & -4, 0, 8 * grid.mb_width - 8);
  const auto place = [&](int i) { return clamp(left - start + i, 0, 7); };
  const uint32_t first_four = place(0) | place(1) << 4 | place(2) << 8 | place(3) << 12;
  const uint32_t last_four = first_four >> 4 | place(4) << 12;
  Four firsts[2];
  Four lasts[2];
  FL_UNROLL
  for (int row = 0; row < 2; ++row) {
    const uint8_t* const words =
        plane.at(start, clamp(y + (mv.y() >> 3) + row, 0, 8 * grid.mb_height - 1));
    firsts[row] = pick_four(load_aligned(words), load_aligned(words + 4), first_four);
    lasts[row] = pick_four(load_aligned(words), load_aligned(words + 4), last_four);
  }
  const uint32_t weights = (8 + 0xff * (mv.x() & 7)) * (8 + 0xffff * (mv.y() & 7));
  return clip_four([&](int i) {
    const Four(&rows)[2] = i % 2 == 0 ? firsts : lasts;
    return dot4(pick_four(rows[0], rows[1], i < 2 ? 0x5410 : 0x7632), weights, 32) >> 6;
  });
}

/// Predicts a whole macroblock. `mv_of(quadrant)` must lie within its MvRange.
template <class Mvs>
FL_CODE void predict_inter(const MbGrid& grid, const ReferencePicture& reference, int mb_x,
                           int mb_y, Mvs mv_of, MbSamples& prediction) {
  Warp::each(32, [&](int i) {
    const int x = i % 4 * 4;
    const int y = i / 4 * 2;
    const LumaMc luma(reference.luma, 16 * mb_x + x, 16 * mb_y + y, mv_of(y / 8 * 2 + x / 8));
    const Four rows[2] = {luma(0), luma(1)};
    const Four chroma = chroma_mc(grid, reference.chroma[i % 4 / 2], 8 * mb_x + i % 2 * 4,
                                  8 * mb_y + i / 4, mv_of(i / 16 * 2 + i % 2));
    store_aligned(&prediction.at[y][x], rows[0]);
    store_aligned(&prediction.at[y + 1][x], rows[1]);
    store_aligned(prediction.word(luma_words + i), chroma);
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
    lowest = Mv(-limited(16 * mb_x, max_mv_x), -limited(16 * mb_y, max_mv_y));
    highest = Mv(limited(16 * (grid.mb_width - 1 - mb_x), max_mv_x),
                 limited(16 * (grid.mb_height - 1 - mb_y), max_mv_y));
  }

  FL_CODE Mv clamped(Mv mv) const { return min_mv(max_mv(mv, lowest), highest); }
};

}  // namespace fl::h264
