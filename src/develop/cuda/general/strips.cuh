#pragma once

// The fastest general kernel, from a CFA image to 8-bit YCbCr. A warp walks down a strip of the
// image with the rows that it needs in registers, and loads the next two while it works on a row of
// tiles. Warps share nothing, so none waits for another.

#include "develop/cuda/general/malvar.cuh"
#include "develop/cuda/general/word_mosaic.cuh"
#include "develop/cuda/general/yuv_writer.cuh"

namespace fl::cuda::general {

/// The first and last lanes write nothing: they only supply samples to their neighbours.
constexpr int strip_width = (warp_size - 2) * tile_width;

/// With these, three blocks on each multiprocessor of an H100 share a three-megapixel frame evenly.
constexpr int strip_height = 18;
constexpr int strips_in_block = 4;

/// A thread's samples of one row.
struct Line {
  WordMosaic::Samples samples;
  WordMosaic::Samples horizontal[2];  ///< Left plus right neighbour, at distances 1 and 2.

  Line() = default;

  /// The shuffles need every lane of the warp.
  __device__ explicit Line(const WordMosaic::Samples& own) : samples(own) {
    const auto left = [&](int x) { return __shfl_up_sync(whole_warp, own[x], 1); };
    const auto right = [&](int x) { return __shfl_down_sync(whole_warp, own[x], 1); };
    const float wide[] = {left(2), left(3), own[0], own[1], own[2], own[3], right(0), right(1)};
#pragma unroll
    for (int x = 0; x < tile_width; ++x) {
      horizontal[0][x] = wide[x + 1] + wide[x + 3];
      horizontal[1][x] = wide[x] + wide[x + 4];
    }
  }
};

/// What `Malvar` needs at one sample of an array of lines.
struct LineTaps {
  const Line* line;
  int x;

  __device__ float centre() const { return line->samples[x]; }
  __device__ float horizontal(int distance) const { return line->horizontal[distance - 1][x]; }
  __device__ float vertical(int distance) const {
    return line[-distance].samples[x] + line[distance].samples[x];
  }
  __device__ float diagonals() const {
    return line[-1].horizontal[0][x] + line[1].horizontal[0][x];
  }
};

template <int ColourColumn>
__global__ void __launch_bounds__(strips_in_block* warp_size, 3)
    develop_strips(const __grid_constant__ WordMosaic mosaic,
                   const __grid_constant__ Malvar<ColourColumn> filters,
                   const __grid_constant__ ColourStages stages,
                   const __grid_constant__ YuvWriter writer, Size size) {
  const int lane = threadIdx.x;
  const int x = static_cast<int>(blockIdx.x) * strip_width + (lane - 1) * tile_width;
  const bool owned = lane > 0 && lane < warp_size - 1 && x < size.width;
  // The shuffle shows the compiler that the warp stays together.
  const int strip = blockIdx.y * strips_in_block + __shfl_sync(whole_warp, threadIdx.y, 0);
  const int top = strip * strip_height;
  if (top >= size.height) return;

  constexpr int radius = 2;
  constexpr int held = 2 + 2 * radius;
  static_assert(strip_height % held == 0 && strip_height + held <= warp_size);
  const WordMosaic::Columns columns(mosaic, {x, top - radius}, lane);
  WordMosaic::Words words[held];
  Line lines[held];
#pragma unroll
  for (int i = 0; i < held; ++i) words[i] = columns.load(i);
#pragma unroll
  for (int i = 0; i < held - 2; ++i) lines[i] = Line(columns.unpack(words[i], i % 2));

    // After three steps each line is back in the registers where it began, so none is copied.
#pragma unroll 3
  for (int y = 0; y < strip_height; y += 2) {
#pragma unroll
    for (int i = held - 2; i < held; ++i) {
      lines[i] = Line(columns.unpack(words[i], i % 2));
      words[i] = columns.load(y + 2 + i);
    }
    Tile pixels = filters.tile([&](int dx, int dy) { return LineTaps{&lines[radius + dy], dx}; });
    apply_ccm(stages, pixels);
    writer.write({x, top + y, owned && top + y < size.height}, stages, pixels);
#pragma unroll
    for (int i = 0; i < held - 2; ++i) lines[i] = lines[i + 2];
  }
}

/// Whether write_strips() takes this job, whose source is a CFA image.
inline bool suits_strips(const DevelopJob& job) {
  const PixelFormat& to = *job.target.spec.format;
  return to.family == Family::yuv420 && to.samples.bits == 8 && WordMosaic::can_read(job.source);
}

inline void write_strips(const DevelopJob& job, Stream stream) {
  const Size size = job.target.spec.size;
  const dim3 grid(divide_up(size.width, strip_width),
                  divide_up(size.height, strips_in_block * strip_height));
  const CfaPattern cfa = RoiMap(job).cfa;
  const auto run = [&]<int ColourColumn>(const Malvar<ColourColumn>& filters) {
    launch(develop_strips<ColourColumn>, grid, dim3(warp_size, strips_in_block), stream,
           WordMosaic(job), filters, colour_stages_of(job, cfa.red_y == 1), YuvWriter(job), size);
  };
  cfa.red_x == cfa.red_y ? run(Malvar<0>(job)) : run(Malvar<1>(job));
}

}  // namespace fl::cuda::general
