#pragma once

#include "develop/cuda/general/malvar.cuh"
#include "develop/cuda/general/mosaic.cuh"

namespace fl::cuda::general {

/// Brings a patch of a raw image into shared memory, with a margin, and its tiles from there into
/// registers.
class RawReader {
 protected:
  static constexpr int radius = 2;
  static constexpr int side = tile_width + 2 * radius;
  static constexpr int columns = 128;
  static constexpr int rows = patch_height + 2 * radius;

 public:
  static constexpr int warps = columns / warp_size;
  static constexpr int lanes = (columns - 2 * radius) / tile_width;
  /// Seven blocks on each multiprocessor hold a three-megapixel frame at once on an H100.
  static constexpr int resident_blocks = 7;

  explicit RawReader(const DevelopJob& job) : mosaic_(job) {}

  using Row = float[columns];
  __device__ const Row* prepare(Point corner) const {
    __shared__ alignas(16) Row patch[rows];
    const int top = corner.y - radius;
    mosaic_.read_column<rows>(corner.x - radius + threadIdx.x, top, mosaic_.find_rows<rows>(top),
                              [&](int y, float sample) { patch[y][threadIdx.x] = sample; });
    __syncthreads();
    return patch;
  }

 protected:
  /// A tile with its margin.
  struct Window {
    float samples[2 + 2 * radius][side];

    __device__ Window(const Row* patch, Point tile) {
#pragma unroll
      for (int i = 0; i < 2 * (2 + 2 * radius); ++i) {
        const float4 four = reinterpret_cast<const float4*>(&patch[tile.y + i / 2][tile.x])[i % 2];
        memcpy(&samples[i / 2][i % 2 * 4], &four, sizeof four);
      }
    }
  };

 private:
  Mosaic mosaic_;
};

class MonoReader : public RawReader {
 public:
  using RawReader::RawReader;

  __device__ Tile read(const Row* patch, Point tile) const {
    const Window window(patch, tile);
    return make_tile([&](int x, int y) {
      const float grey = window.samples[y + radius][x + radius];
      return Rgb{grey, grey, grey};
    });
  }
};

template <int ColourColumn>
class BayerReader : public RawReader {
 public:
  explicit BayerReader(const DevelopJob& job) : RawReader(job), filters_(job) {}

  __device__ Tile read(const Row* patch, Point tile) const {
    const Window window(patch, tile);
    return filters_.tile([&](int x, int y) { return Taps{window, x + radius, y + radius}; });
  }

 private:
  /// The compiler shares the sums between neighbours.
  struct Taps {
    const Window& window;
    int x;
    int y;

    __device__ float at(int dx, int dy) const { return window.samples[y + dy][x + dx]; }
    __device__ float centre() const { return at(0, 0); }
    __device__ float horizontal(int distance) const { return at(-distance, 0) + at(distance, 0); }
    __device__ float vertical(int distance, int dx = 0) const {
      return at(dx, -distance) + at(dx, distance);
    }
    __device__ float diagonals() const { return vertical(1, -1) + vertical(1, 1); }
  };

  Malvar<ColourColumn> filters_;
};

/// For RGB and YCbCr sources.
class RgbYuvReader {
 public:
  static constexpr int warps = 8;
  static constexpr int lanes = warp_size;
  static constexpr int resident_blocks = 2;

  explicit RgbYuvReader(const DevelopJob& job) : source_(job.source), roi_(job), balance_(job) {}

  __device__ Point prepare(Point corner) const { return corner; }

  __device__ Tile read(Point corner, Point tile) const {
    return make_tile(
        [&](int x, int y) { return pixel_at(corner.x + tile.x + x, corner.y + tile.y + y); });
  }

 private:
  /// It has a branch for each format, too much to inline eight times.
  __device__ __noinline__ Rgb pixel_at(int x, int y) const {
    Rgb pixel = source_.at(roi_.column(x), roi_.row(y));
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      pixel[c] = saturate(fmaf(pixel[c], balance_.factor(c), balance_.offset(c)));
    }
    return pixel;
  }

  Sampler source_;
  RoiMap roi_;
  BalanceSource balance_;
};

}  // namespace fl::cuda::general
