#pragma once

#include "develop/cuda/general/kernel.cuh"

namespace fl::cuda::general::best {

constexpr int patch_threads = 256;

/// As wide as 48 KiB of shared memory allow, which every GPU gives a block.
constexpr int patch_tiles = 10;

/// A block's patch, and a margin around it. Positions count from the patch's corner.
template <int Margin>
struct Area {
  static constexpr int width = patch_tiles * tile_width + 2 * Margin;
  static constexpr int height = patch_height + 2 * Margin;

  /// Shares the pixels among the block's threads, as pairs of one above the other. `visit` gets the
  /// upper one.
  template <class Visit>
  static __device__ __forceinline__ void for_pairs(Visit visit) {
    for (unsigned i = threadIdx.x; i < width * height / 2; i += patch_threads) {
      visit(static_cast<int>(i % width) - Margin, static_cast<int>(i / width) * 2 - Margin);
    }
  }

  /// Like for_pairs(), but `visit` gets the pixel whose x + y has this parity, which selects either
  /// the green pixels or the red and blue ones. A warp zigzags between two rows, and as the width
  /// is even its threads stay in different banks of shared memory.
  template <class Visit>
  static __device__ __forceinline__ void for_alternate(int parity, Visit visit) {
    for_pairs([&](int x, int y) { visit(x, y + ((x + y + parity) & 1)); });
  }
};

/// A value at every pixel.
template <int Margin>
struct Field : Area<Margin> {
  using Area<Margin>::width;
  using Area<Margin>::height;

  alignas(16) float values[height][width];

  __device__ float& operator()(int x, int y) { return values[y + Margin][x + Margin]; }

  __device__ auto around(int x, int y) {
    return [centre = &(*this)(x, y)](int dx, int dy) { return centre[dy * width + dx]; };
  }
};

/// A value at the red and blue pixels only, of which each vertical pair has one.
template <int Margin>
struct HalfField : Area<Margin> {
  using Area<Margin>::width;
  using Area<Margin>::height;

  float values[height / 2][width];

  __device__ float& operator()(int x, int y) { return values[(y + Margin) >> 1][x + Margin]; }

  __device__ auto around(int x, int y) {
    return [same = &(*this)(x, y), next = &(*this)(x, y + 1)](int dx, int dy) {
      return (dy % 2 == 0 ? same : next)[(dy >> 1) * width + dx];
    };
  }
};

}  // namespace fl::cuda::general::best
