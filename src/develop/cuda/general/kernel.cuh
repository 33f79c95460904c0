#pragma once

#include "develop/sampler.hpp"
#include "frame/cuda/launch.cuh"

/// The float32 kernels work on tiles of 4x2 pixels. A warp takes a row of tiles at a time, and a
/// block a patch of several such rows.
namespace fl::cuda::general {

constexpr int tile_width = 4;
constexpr int patch_height = 32;

/// One row of a tile.
using Quad = std::array<Rgb, tile_width>;
using Tile = std::array<Quad, 2>;

/// Where a tile goes in the target.
struct TilePosition {
  int x;
  int y;
  bool owned;  ///< False if it is outside the target, or another block writes it.
};

/// The Balance that the look states, or for AE and AWB the one in the reading in device memory.
class BalanceSource {
 public:
  explicit BalanceSource(const DevelopJob& job)
      : stated_(Balance::of(job.stated_levels())), reading_(job.reading) {}

  __device__ float factor(int c) const {
    return reading_ ? reading_->balance.factor[c] : stated_.factor[c];
  }
  __device__ float offset(int c) const {
    return reading_ ? reading_->balance.offset[c] : stated_.offset[c];
  }

 private:
  Balance stated_;
  const MeterReading* reading_;
};

/// With `blue_first`, the stages take BGR pixels. They always give RGB.
inline ColourStages colour_stages_of(const DevelopJob& job, bool blue_first) {
  ColourStages stages(job);
  if (blue_first) {
    for (Rgb& row : stages.ccm) std::swap(row[0], row[2]);
    std::swap(stages.to_saturation[0], stages.to_saturation[2]);
  }
  return stages;
}

__device__ __forceinline__ float dot(const Rgb& weights, const Rgb& v, float offset) {
  return fmaf(weights[2], v[2], fmaf(weights[1], v[1], fmaf(weights[0], v[0], offset)));
}

template <class PixelAt>
__device__ __forceinline__ Tile make_tile(PixelAt pixel_at) {
  Tile tile;
#pragma unroll
  for (int i = 0; i < 2 * tile_width; ++i)
    tile[i / tile_width][i % tile_width] = pixel_at(i % tile_width, i / tile_width);
  return tile;
}

template <class Step>
__device__ __forceinline__ void for_each_pixel(Tile& rows, Step step) {
#pragma unroll
  for (int i = 0; i < 2 * tile_width; ++i) step(rows[i / tile_width][i % tile_width]);
}

__device__ __forceinline__ void apply_ccm(const ColourStages& stages, Tile& rows) {
  const auto mixed = [&](const Rgb& v, int c) {
    const Rgb& row = stages.ccm[c];
    return saturate(fmaf(row[2], v[2], fmaf(row[1], v[1], row[0] * v[0])));
  };
  if (!stages.whitens) {
    return for_each_pixel(rows, [&](Rgb& v) { v = {mixed(v, 0), mixed(v, 1), mixed(v, 2)}; });
  }
  for_each_pixel(rows, [&](Rgb& v) {
    const Rgb& k = stages.to_saturation;
    const float least = fminf(fminf(v[0] * k[0], v[1] * k[1]), v[2] * k[2]);
    const float whiteness = saturate(fmaf(least - 1, 1 / ColourStages::whitening_band, 1));
    v = {mixed(v, 0), mixed(v, 1), mixed(v, 2)};
    for (float& channel : v) channel = fmaf(1 - channel, whiteness, channel);
  });
}

/// The power is good to about a millionth. __powf() would add steps for subnormal numbers.
__device__ __forceinline__ void apply_oetf(const ColourStages& stages, Tile& rows) {
  if (!stages.has_oetf) return;
  const Curve oetf = stages.oetf;
  for_each_pixel(rows, [&](Rgb& v) {
    for (float& channel : v) {
      float power;
      asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(channel));
      asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(power * oetf.exponent));
      const float curved = saturate(fmaf(power, oetf.gain, 1 - oetf.gain));
      channel = channel < oetf.knee ? channel * oetf.slope : curved;
    }
  });
}

/// A reader gives `lanes` tiles for each warp. Where the writer needs the tile to the left, the
/// first of them repeats the last tile of the previous block, which saves shared memory and a
/// barrier.
template <class Reader, class Writer>
constexpr int patch_width = (Reader::lanes - Writer::needs_left_tile) * tile_width;

/// All the threads of a block call `reader.prepare()` with the top-left pixel of its patch. Then
/// `reader.read()` takes a tile's place in the patch, and gives the tile as RGB from 0 to 1, after
/// the Balance and any demosaic. The kernel applies the CCM. The OETF is left to the writer, which
/// knows how precise it must be.
template <class Reader, class Writer>
__global__ void __launch_bounds__(Reader::warps* warp_size, Reader::resident_blocks)
    develop_patches(const __grid_constant__ Reader reader,
                    const __grid_constant__ ColourStages stages,
                    const __grid_constant__ Writer writer, Size size) {
  const int lane = threadIdx.x % warp_size;
  const Point corner{static_cast<int>(blockIdx.x) * patch_width<Reader, Writer> -
                         Writer::needs_left_tile * tile_width,
                     static_cast<int>(blockIdx.y) * patch_height};
  const int left = min(lane, Reader::lanes - 1) * tile_width;
  const int x = corner.x + left;
  const bool owned = lane >= int{Writer::needs_left_tile} && lane < Reader::lanes && x < size.width;

  const auto patch = reader.prepare(corner);
  const int bottom = min(patch_height, size.height - corner.y);
#pragma unroll 1
  for (int top = threadIdx.x / warp_size * 2; top < bottom; top += Reader::warps * 2) {
    Tile pixels = reader.read(patch, {left, top});
    apply_ccm(stages, pixels);
    writer.write({x, corner.y + top, owned}, stages, pixels);
  }
}

}  // namespace fl::cuda::general
