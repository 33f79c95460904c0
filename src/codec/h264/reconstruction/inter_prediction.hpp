#pragma once

#include "codec/h264/reconstruction/residual.hpp"

/// Predicting a block from the picture before (8.4.2.2).
namespace fl::h264 {

/// Fills the four reference planes from the finished picture. An item is a strip four samples wide,
/// which stays in registers.
class InterpolateHpel {
  static constexpr int height = 8;
  static constexpr int mb_width(const Job& job) { return (16 * job.mb_width + 2 * padding) / 4; }

 public:
  static constexpr int threads = 1;
  static int count(const Job& job) {
    return mb_width(job) * (16 * job.mb_height + 2 * padding) / height;
  }

  static FL_CODE void run(const Job& job, int item) {
    const int x = item % mb_width(job) * 4 - padding;
    const int top = item / mb_width(job) * height - padding;
    Four fpel[height + 5];
    int hpel[height + 5][4];
    FL_UNROLL
    for (int row = 0; row < height + 5; ++row) {
      const uint8_t* const line =
          job.filtered[0].at(0, clamp(top + row - 2, 0, 16 * job.mb_height - 1));
      const Four before = fetch(line, x - 4, 16 * job.mb_width);
      const Four own = fpel[row] = fetch(line, x, 16 * job.mb_width);
      const Four after = fetch(line, x + 4, 16 * job.mb_width);
      // The taps 1, -5, 20, 20, -5, 1, at four places along these twelve samples.
      hpel[row][0] = dot4(before, 0xfb01'0000, dot4(own, 0x01fb'1414, 0));
      hpel[row][1] = dot4(before, 0x0100'0000, dot4(own, 0xfb14'14fb, dot4(after, 0x01, 0)));
      hpel[row][2] = dot4(own, 0x1414'fb01, dot4(after, 0x01fb, 0));
      hpel[row][3] = dot4(own, 0x14fb'0100, dot4(after, 0x01'fb14, 0));
    }
    FL_UNROLL
    for (int y = 0; y < height; ++y) {
      const auto put = [&](int plane, Four four) {
        store_aligned(job.reference.at(x, top + y) + plane * job.reference_plane_bytes, four);
      };
      put(0, fpel[y + 2]);
      put(1, clip_four([&](int i) { return (hpel[y + 2][i] + 16) >> 5; }));
      put(2, clip_four([&](int i) {
            return (six_tap_filter([&](int k) { return sample_of(fpel[y + k], i); }) + 16) >> 5;
          }));
      put(3, clip_four([&](int i) {
            return (six_tap_filter([&](int k) { return hpel[y + k][i]; }) + 512) >> 10;
          }));
    }
  }

 private:
  /// Beyond its ends, a line repeats them.
  static FL_CODE Four fetch(const uint8_t* line, int x, int width) {
    return pick_four(load_aligned(line + clamp(x, 0, width - 4)), x < 0       ? 0x0000
                                                                  : x < width ? 0x3210
                                                                              : 0x3333);
  }

  template <class Value>
  static FL_CODE int six_tap_filter(Value value) {
    return value(0) + value(5) - 5 * (value(1) + value(4)) + 20 * (value(2) + value(3));
  }
};

/// The luma that a vector points at. A quarter sample is the mean of two whole or half samples.
class LumaMc {
 public:
  FL_CODE LumaMc(const Job& job, int x, int y, Mv mv) : pitch_words_(job.reference.pitch >> 2) {
    const auto at_half = [&](int half_x, int half_y) {
      const int plane = (half_x & 1) + 2 * (half_y & 1);
      return job.reference.at(x + (half_x >> 1) + plane * job.reference_plane_bytes,
                              y + (half_y >> 1));
    };
    const int low_x = mv.x >> 1;
    const int low_y = mv.y >> 1;
    // On a diagonal, the two are those that are half a sample off along one axis only.
    const int crossed = mv.x & mv.y & ~(low_x ^ low_y) & 1;
    first_ = at_half(low_x + crossed, low_y);
    second_ = at_half(low_x + (mv.x & 1) - crossed, low_y + (mv.y & 1));
  }

  FL_CODE Four operator()(int row) const {
    return average(hpel_row(row), load_four(second_, row * pitch_words_));
  }

  /// Enough for a vector with no odd part.
  FL_CODE Four hpel_row(int row) const { return load_four(first_, row * pitch_words_); }

 private:
  const uint8_t* first_;
  const uint8_t* second_;
  int pitch_words_;
};

/// Four samples of chroma that a vector points at (8.4.2.2.2). These planes have no margin.
FL_CODE Four chroma_mc(const Job& job, PlaneView plane, int x, int y, Mv mv) {
  const int left = x + (mv.x >> 3);
  const int width = 8 * job.mb_width;
  const bool inside = left >= 0 && left + 8 <= width;
  int sums[4] = {32, 32, 32, 32};
  FL_UNROLL
  for (int row = 0; row < 2; ++row) {
    const uint8_t* const line = plane.at(0, clamp(y + (mv.y >> 3) + row, 0, 8 * job.mb_height - 1));
    const auto sample = [&](int i) { return line[clamp(left + i, 0, width - 1)]; };
    const Four four = inside ? load_four(line + left) : gather_four(sample);
    const uint32_t share = row == 0 ? 8 - (mv.y & 7) : mv.y & 7;
    const uint32_t weights = share * (8 - (mv.x & 7) + ((mv.x & 7) << 8));
    FL_UNROLL
    for (int i = 0; i < 4; ++i) sums[i] = dot4(four, weights << 8 * i, sums[i]);
    sums[3] += static_cast<int>(weights >> 8) * sample(4);
  }
  return clip_four([&](int i) { return sums[i] >> 6; });
}

/// `mv_of(quadrant)` must stay within the reference's margin.
template <class Mvs>
FL_CODE void predict_inter(const Job& job, int mb_x, int line, Mvs mv_of, MbSamples& prediction) {
  Warp::each(luma_words / 2, [&](int i) {
    const int x = i % 4 * 4;
    const int y = i / 4 * 2;
    const LumaMc luma(job, 16 * mb_x + x, 16 * line + y, mv_of(y / 8 * 2 + x / 8));
    const Four rows[2] = {luma(0), luma(1)};
    store_aligned(&prediction.at[y][x], rows[0]);
    store_aligned(&prediction.at[y + 1][x], rows[1]);
  });
  Warp::each(mb_words - luma_words, [&](int i) {
    store_aligned(prediction.word(luma_words + i),
                  chroma_mc(job, job.filtered[1 + i % 4 / 2], 8 * mb_x + i % 2 * 4,
                            8 * line + i / 4, mv_of(i / 16 * 2 + i % 2)));
  });
}

}  // namespace fl::h264
