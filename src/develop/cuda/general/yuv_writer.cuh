#pragma once

#include "develop/cuda/general/kernel.cuh"
#include "develop/cuda/halves.cuh"
#include "develop/cuda/rows.cuh"

namespace fl::cuda::general {

/// For NV12 and I420. After the CCM no terms cancel, so half precision is enough for 8 bits, and
/// handles two pixels in each instruction.
class YuvWriter {
 public:
  /// Left-sited chroma needs the column left of the tile, which comes from the previous lane.
  static constexpr bool needs_left_tile = true;

  explicit YuvWriter(const DevelopJob& job) : interleaved_(job.target.spec.format->planes == 2) {
    for (int i = 0; i < job.target.spec.format->planes; ++i)
      planes_[i] = Rows<false>(job.target, i);

    if (interleaved_ && planes_[0].aligned_to(4) && planes_[1].aligned_to(4)) {
      aligned_width_ = job.target.spec.size.width;
    }

    const ColourStages stages(job);
    const float slope = stages.has_oetf ? stages.oetf.slope : 1;
    const float knee = stages.has_oetf ? stages.oetf.knee : 0;
    const Fit& fit = job.look.gamma == Gamma::srgb ? srgb_fit : bt709_fit;
    for (size_t i = 0; i < fit.size(); ++i) fit_[i] = __float2half2_rn(fit[i]);
    minus_knee_ = __float2half2_rn(-knee);

    const OutputCsc csc(job);
    for (int c = 0; c < 3; ++c) {
      const float pixels_summed = c == 0 ? 1 : 8;
      float offset = csc.offset[c];
      for (int k = 0; k < 3; ++k) {
        const float weight = csc.weights[c][k] * slope;
        mix_[c][k] = __float2half2_rn(weight / (255 * pixels_summed));
        offset += weight * knee;
      }
      mix_[c][3] = __float2half2_rn(offset / 255);
    }
  }

  __device__ void write(TilePosition at, const ColourStages& stages, const Tile& rows) const {
    Pairs pairs[2][2];  // Of each row, the even pixels and the odd ones.
    const auto convert = [&](auto to_pair) {
#pragma unroll
      for (int i = 0; i < 12; ++i) {
        const int row = i / 6, parity = i / 3 % 2, c = i % 3;
        pairs[row][parity][c] = to_pair(rows[row][parity][c], rows[row][parity + 2][c]);
      }
    };
    if (stages.has_oetf) {
      convert([&](float a, float b) { return oetf_of(a, b); });
    } else {
      convert([](float a, float b) { return __floats2half2_rn(a, b); });
    }

    // Chroma is filtered with weights 1, 2, 1 horizontally and 1, 1 vertically. The shuffle needs
    // every lane of the warp.
    Pairs sums;
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      const __half2 right = __hadd2(pairs[0][1][c], pairs[1][1][c]);
      const uint32_t neighbour = __shfl_up_sync(whole_warp, bits_of(right), 1);
      const __half2 left = pick(neighbour, bits_of(right), at.x > 0 ? 0x5432 : 0x5454);
      sums[c] = __hfma2(__hadd2(pairs[0][0][c], pairs[1][0][c]), both(2), __hadd2(left, right));
    }
    const uint32_t top = interleave(mixed(0, pairs[0][0]), mixed(0, pairs[0][1]));
    const uint32_t bottom = interleave(mixed(0, pairs[1][0]), mixed(0, pairs[1][1]));
    const uint32_t chroma = interleave(mixed(1, sums), mixed(2, sums));
    if (!at.owned) return;
    if (at.x + 2 < aligned_width_) return store<uint32_t>(at, top, bottom, chroma);
    if (at.x < aligned_width_) return store<uint16_t>(at, top, bottom, chroma);
    store_unaligned(at, top, bottom, chroma);
  }

 private:
  using Pairs = std::array<__half2, 3>;

  /// Chebyshev fits of `oetf(t * t) / slope - knee` above the knee, from the highest power down.
  /// They are negative below it. With the rounding of halves they are off by 0.41 LSB at most.
  using Fit = std::array<float, 5>;
  static constexpr Fit srgb_fit{-0.019928F, 0.056671F, -0.0672F, 0.1106F, -0.0059013F};
  static constexpr Fit bt709_fit{-0.019745F, 0.062683F, -0.08844F, 0.28662F, -0.036926F};

  /// Gives `oetf(v) / slope - knee` for two values; `mix_` undoes that scale and offset. A power
  /// would need two slow special-function instructions, and the square root needs one.
  __device__ __half2 oetf_of(float a, float b) const {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(a));
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(b));
    const __half2 t = __floats2half2_rn(a, b);
    const __half2 cubic = __hfma2(__hfma2(__hfma2(fit_[0], t, fit_[1]), t, fit_[2]), t, fit_[3]);
    return __hmin2(__hfma2_sat(cubic, t, fit_[4]), __hfma2(t, t, minus_knee_));
  }

  /// Stores a whole tile, or the half tile at the end of a row.
  template <class Unit>
  __device__ void store(TilePosition at, Unit top, Unit bottom, Unit chroma) const {
    *reinterpret_cast<Unit*>(planes_[0].at(at.y, at.x)) = top;
    *reinterpret_cast<Unit*>(planes_[0].at(at.y + 1, at.x)) = bottom;
    *reinterpret_cast<Unit*>(planes_[1].at(at.y >> 1, at.x)) = chroma;
  }

  __device__ void store_unaligned(TilePosition at, uint32_t top, uint32_t bottom,
                                  uint32_t chroma) const {
    planes_[0].store<1>(at.y, at.x, {top});
    planes_[0].store<1>(at.y + 1, at.x, {bottom});
    if (interleaved_) return planes_[1].store<1>(at.y / 2, at.x, {chroma});
#pragma unroll
    for (int i = 0; i < 4; ++i)
      planes_[1 + i % 2].store_byte(at.y / 2, at.x / 2 + i / 2, chroma >> 8 * i);
  }

  __device__ uint32_t mixed(int c, const Pairs& rgb) const {
    // Green weighs most, so it comes last and the partial sums stay small and precise.
    const __half2 sum = __hfma2(rgb[2], mix_[c][2], __hfma2(rgb[0], mix_[c][0], mix_[c][3]));
    return to_bytes(__hfma2_sat(rgb[1], mix_[c][1], sum));
  }

  Rows<false> planes_[max_planes];
  bool interleaved_;
  int aligned_width_ = 0;  ///< The width if the target is NV12 with word-aligned rows, else 0.
  __half2 fit_[5];
  __half2 minus_knee_;
  __half2 mix_[3][4];  ///< For Y, Cb and Cr: three weights and an offset.
};

}  // namespace fl::cuda::general
