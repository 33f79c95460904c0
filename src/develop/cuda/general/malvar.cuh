#pragma once

#include "develop/cuda/general/kernel.cuh"

namespace fl::cuda::general {

/// Demosaics by Malvar's filters, which are the bilinear ones plus a correction. `ColourColumn` is
/// where the even rows have their red or blue sample; that colour comes as channel 0.
template <int ColourColumn>
class Malvar {
 public:
  explicit Malvar(const DevelopJob& job)
      : eighth_(job.demosaic == Demosaic::malvar ? 0.125F : 0),
        sixteenth_(eighth_ / 2),
        three_sixteenths_(3 * sixteenth_) {}

  /// `taps_at(x, y)` gives a pixel's sample as centre(), and sums of those around it: of two as
  /// horizontal(distance) and vertical(distance), and of four as diagonals().
  template <class TapsAt>
  __device__ Tile tile(TapsAt taps_at) const {
    return make_tile([&](int x, int y) {
      const auto taps = taps_at(x, y);
      const auto [own, green, other] =
          (x ^ y) % 2 == ColourColumn ? at_colour(taps) : at_green(taps);
      return y == 0 ? Rgb{own, green, other} : Rgb{other, green, own};
    });
  }

 private:
  // Both give the row's own colour, green and the other colour.

  template <class Taps>
  __device__ Rgb at_colour(const Taps& taps) const {
    const float detail = fmaf(4, taps.centre(), -(taps.horizontal(2) + taps.vertical(2)));
    return {taps.centre(),
            saturate(fmaf(0.25F, taps.horizontal(1) + taps.vertical(1), eighth_ * detail)),
            saturate(fmaf(0.25F, taps.diagonals(), three_sixteenths_ * detail))};
  }

  template <class Taps>
  __device__ Rgb at_green(const Taps& taps) const {
    const float base = eighth_ * fmaf(5, taps.centre(), -taps.diagonals());
    const auto colour = [&](float nearest, float far_parallel, float far_perpendicular) {
      return saturate(fmaf(
          0.5F, nearest, fmaf(sixteenth_, far_perpendicular, fmaf(-eighth_, far_parallel, base))));
    };
    return {colour(taps.horizontal(1), taps.horizontal(2), taps.vertical(2)), taps.centre(),
            colour(taps.vertical(1), taps.vertical(2), taps.horizontal(2))};
  }

  // The weights of Malvar's correction, which are 0 for the bilinear demosaic.
  float eighth_;
  float sixteenth_;
  float three_sixteenths_;
};

}  // namespace fl::cuda::general
