#pragma once

#include "develop/cuda/halves.cuh"
#include "develop/cuda/rows.cuh"
#include "develop/mirror.hpp"

/// The 8-bit kernels give each thread a tile of 8x4 pixels, which it holds in registers and works
/// on two pixels at a time in half precision. The error stays within a third of an LSB before
/// rounding.
namespace fl::cuda {

constexpr int tile_width = 8;
constexpr int tile_height = 4;
constexpr int tile_words = tile_width / 4;

struct Tile {
  int x;
  int y;
  bool owned;  ///< False for a tile that is computed only for its right-hand neighbour.
};

/// Two pixels that are two columns apart, from 0 to 1. Red and blue are in the source's order.
struct PixelPair {
  __half2 channel[3];
};

/// One row of a tile. Of the four pixels of word w, pairs[w][0] are the even ones and pairs[w][1]
/// the odd ones, so both halves of a pair lie on the same CFA colour.
struct TileRow {
  PixelPair pairs[tile_words][2];
};

/// A byte in the low bits of a half is a subnormal number, a multiple of 2^-24. So samples need no
/// conversion, and their sums are exact up to 2048. This factor takes such a sum, in eighths, to
/// the range 0 to 1: it is 2^24 / (8 * 255) to one part in 65536, and exact in half precision.
constexpr float eighth = 8224;

/// A pair of raw bytes, from 0 to 1. They are doubled first, as the whole factor would overflow a
/// half.
__device__ __forceinline__ __half2 normalised(__half2 samples) {
  return __hmul2(__hadd2(samples, samples), both(4 * eighth));
}

/// Whether every tile of the image is whole and can be moved in the widest words. Kernels for such
/// images have no byte-wise paths, and so need far fewer registers.
inline bool is_regular(const Image& image) {
  const PixelFormat& format = *image.spec.format;
  for (int i = 0; i < format.planes; ++i) {
    const Plane plane = image.planes[i];
    const size_t unit = format.channels == 4 ? 16 : i > 0 && format.planes == 3 ? 4 : 8;
    if ((reinterpret_cast<uintptr_t>(plane.data) | plane.pitch) % unit != 0) return false;
  }
  return image.spec.size.width % tile_width == 0;
}

}  // namespace fl::cuda
