#pragma once

#include "codec/h264/reconstruction/reference.hpp"
#include "compute/packed.hpp"

namespace fl::h264 {

/// Fills the hpel planes from the deblocked luma (8.4.2.2.1). An item is a strip of 4x8 samples,
/// which stays in registers.
class InterpolateHpel {
  static constexpr int height = 8;
  static constexpr int padded(int mbs) { return 16 * mbs + 2 * reference_padding; }

 public:
  struct Args {
    MbGrid grid;
    ConstPlaneView luma;
    HpelPlanes hpel_planes;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) {
    return padded(args.grid.mb_width) / 4 * padded(args.grid.mb_height) / height;
  }

  static FL_CODE void run(const Args& args, int item) {
    const auto [mb_width, mb_height] = args.grid;
    const int strips_across = padded(mb_width) / 4;
    const int x = item % strips_across * 4 - reference_padding;
    const int top = item / strips_across * height - reference_padding;
    Four whole[height + 5];
    int horizontal[height + 5][4];  // The half samples to the right, before rounding.
    FL_UNROLL
    for (int row = 0; row < height + 5; ++row) {
      const uint8_t* const line = args.luma.at(0, clamp(top + row - 2, 0, 16 * mb_height - 1));
      const Four before = fetch(line, x - 4, 16 * mb_width);
      const Four own = whole[row] = fetch(line, x, 16 * mb_width);
      const Four after = fetch(line, x + 4, 16 * mb_width);
      // The six taps, at four places along these twelve samples.
      horizontal[row][0] = taps<0, 0, 1, -5>(before, taps<20, 20, -5, 1>(own));
      horizontal[row][1] =
          taps<0, 0, 0, 1>(before, taps<-5, 20, 20, -5>(own, taps<1, 0, 0, 0>(after)));
      horizontal[row][2] = taps<1, -5, 20, 20>(own, taps<-5, 1, 0, 0>(after));
      horizontal[row][3] = taps<0, 1, -5, 20>(own, taps<20, -5, 1, 0>(after));
    }
    FL_UNROLL
    for (int y = 0; y < height; ++y) {
      const auto put = [&](int plane, Four four) {
        store_aligned(args.hpel_planes.first.at(x, top + y) + plane * args.hpel_planes.plane_bytes,
                      four);
      };
      put(0, whole[y + 2]);
      put(1, clip_four([&](int i) { return (horizontal[y + 2][i] + 16) >> 5; }));
      put(2, clip_four([&](int i) {
            return (six_tap_filter([&](int k) { return sample_of(whole[y + k], i); }) + 16) >> 5;
          }));
      put(3, clip_four([&](int i) {
            return (six_tap_filter([&](int k) { return horizontal[y + k][i]; }) + 512) >> 10;
          }));
    }
  }

 private:
  /// Four samples of a line, which beyond its ends repeats its first or its last.
  static FL_CODE Four fetch(const uint8_t* line, int x, int width) {
    return pick_four(load_aligned(line + clamp(x, 0, width - 4)), 0,
                     x < 0       ? 0x0000
                     : x < width ? 0x3210
                                 : 0x3333);
  }

  template <int A, int B, int C, int D>
  static FL_CODE int taps(Four samples, int sum = 0) {
    constexpr uint32_t weights = signed_bytes(A, B, C, D);
    return dot4(samples, weights, sum);
  }

  template <class Value>
  static FL_CODE int six_tap_filter(Value value) {
    return value(0) + value(5) - 5 * (value(1) + value(4)) + 20 * (value(2) + value(3));
  }
};

}  // namespace fl::h264
