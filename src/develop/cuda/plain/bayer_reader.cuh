#pragma once

#include "develop/cuda/plain/tile.cuh"
#include "develop/job.hpp"

namespace fl::cuda {

/// Demosaics a tile. `ColourColumn` is where the even rows have their red or blue sample; that
/// colour is delivered as channel 0, whichever it is.
template <Demosaic Method, int ColourColumn, bool Regular>
class BayerReader {
  static constexpr int radius = Method == Demosaic::malvar ? 2 : 1;

 public:
  /// Seven blocks on each multiprocessor hold a three-megapixel frame at once on an H100, which is
  /// worth the few registers that it spills.
  static constexpr int resident_blocks = Regular ? 7 : 4;

  explicit BayerReader(const Image& source) : rows_(source, 0), size_(source.spec.size) {}

  /// A row of the tile with two more samples on either side.
  struct Samples {
    uint32_t left;
    uint32_t words[tile_words];
    uint32_t right;
    bool mirror_left;  ///< Then `left` is zero, and mirrored samples of the tile are used.
    bool mirror_right;

    /// The pair of samples in columns 4 * word + offset and two further on.
    __device__ __half2 pair(int word, int offset) const {
      const uint32_t odd = offset & 1;
      if (offset == 0 || offset == 1) return pick(words[word], 0, odd ? 0x4341 : 0x4240);
      // The rest straddle two words. The upper halves of `left` and `right` supply zeros.
      const int second = offset < 0 ? word : word + 1;
      if (second == 0) {
        return pick(left, words[0],
                    mirror_left ? (odd ? 0x2525 : 0x2426) : (odd ? 0x2521 : 0x2420));
      }
      if (second == tile_words) {
        return pick(words[second - 1], right,
                    mirror_right ? (odd ? 0x6163 : 0x6262) : (odd ? 0x6563 : 0x6462));
      }
      return pick(bits_of(pick(words[second - 1], 0, odd ? 0x4341 : 0x4240)),
                  bits_of(pick(words[second], 0, odd ? 0x4341 : 0x4240)), 0x5432);
    }
  };

  struct Window {
    Samples rows[tile_height + 2 * radius];
  };

  __device__ Window load(Tile tile) const {
    Window window;
    // The word loads need both samples to the right of the tile to be in the image, or neither.
    if (Regular || (rows_.template holds_words<tile_words>(tile.x) &&
                    tile.x + tile_width + 1 != size_.width)) {
#pragma unroll
      for (int i = 0; i < tile_height + 2 * radius; ++i) {
        window.rows[i] = load_words(tile.x, mirror(tile.y + i - radius, size_.height));
      }
    } else {
#pragma unroll
      for (int i = 0; i < tile_height + 2 * radius; ++i) {
        window.rows[i] = load_bytes(tile.x, mirror(tile.y + i - radius, size_.height));
      }
    }
    return window;
  }

  __device__ TileRow read(const Window& window, int row) const {
    TileRow result;
#pragma unroll
    for (int word = 0; word < tile_words; ++word) {
#pragma unroll
      for (int parity = 0; parity < 2; ++parity) {
        const Taps taps{window.rows + radius + row, word, parity};
        const bool on_colour = (parity ^ (row & 1)) == ColourColumn;
        const PixelPair pair = on_colour ? at_colour(taps) : at_green(taps);
        const auto& [own, green, other] = pair.channel;
        result.pairs[word][parity] = row % 2 == 0 ? pair : PixelPair{other, green, own};
      }
    }
    return result;
  }

 private:
  __device__ Samples load_words(int x, int y) const {
    Samples samples;
    rows_.load_words(y, x, samples.words);
    const auto* const shorts = reinterpret_cast<const uint16_t*>(rows_.at(y, x));
    samples.mirror_left = x == 0;
    samples.mirror_right = x + tile_width == size_.width;
    samples.left = samples.mirror_left ? 0 : __ldg(shorts - 1);
    samples.right = samples.mirror_right ? 0 : __ldg(shorts + tile_width / 2);
    return samples;
  }

  __device__ Samples load_bytes(int x, int y) const {
    const auto two = [&](int dx) -> uint32_t {
      return *rows_.at(y, mirror(x + dx, size_.width)) |
             *rows_.at(y, mirror(x + dx + 1, size_.width)) << 8;
    };
    Samples samples{two(-2), {}, two(tile_width), false, false};
#pragma unroll
    for (int w = 0; w < tile_words; ++w) samples.words[w] = two(4 * w) | two(4 * w + 2) << 16;
    return samples;
  }

  /// Sums of the samples around a pair of pixels. The compiler shares them between neighbours.
  struct Taps {
    const Samples* row;
    int word;
    int parity;

    __device__ __half2 at(int dx, int dy) const { return row[dy].pair(word, parity + dx); }
    __device__ __half2 centre() const { return at(0, 0); }
    __device__ __half2 horizontal(int distance, int dy = 0) const {
      return __hadd2(at(-distance, dy), at(distance, dy));
    }
    __device__ __half2 vertical(int distance) const {
      return __hadd2(at(0, -distance), at(0, distance));
    }
    __device__ __half2 cross(int distance) const {
      return __hadd2(horizontal(distance), vertical(distance));
    }
    __device__ __half2 diagonals() const { return __hadd2(horizontal(1, -1), horizontal(1, 1)); }
  };

  // Both give the row's own colour, green and the other colour. The last multiplication of each
  // filter saturates, so clipping is free.

  static __device__ PixelPair at_colour(const Taps& taps) {
    const __half2 own = normalised(taps.centre());
    const __half2 quarter = both(2 * eighth);
    if constexpr (Method == Demosaic::bilinear) {
      return {own, __hmul2(taps.cross(1), quarter), __hmul2(taps.diagonals(), quarter)};
    } else {
      const __half2 detail = __hfma2(taps.centre(), both(4), __hneg2(taps.cross(2)));
      return {own, __hfma2_sat(taps.cross(1), quarter, __hmul2(detail, both(eighth))),
              __hfma2_sat(taps.diagonals(), quarter, __hmul2(detail, both(1.5F * eighth)))};
    }
  }

  static __device__ PixelPair at_green(const Taps& taps) {
    const __half2 green = normalised(taps.centre());
    if constexpr (Method == Demosaic::bilinear) {
      const __half2 half = both(4 * eighth);
      return {__hmul2(taps.horizontal(1), half), green, __hmul2(taps.vertical(1), half)};
    } else {
      const __half2 base = __hfma2(taps.centre(), both(5), __hneg2(taps.diagonals()));
      const auto colour = [&](__half2 nearest, __half2 far_parallel, __half2 far_perpendicular) {
        const __half2 whole = __hfma2(nearest, both(4), __hsub2(base, far_parallel));
        return __hfma2_sat(whole, both(eighth), __hmul2(far_perpendicular, both(eighth / 2)));
      };
      return {colour(taps.horizontal(1), taps.horizontal(2), taps.vertical(2)), green,
              colour(taps.vertical(1), taps.vertical(2), taps.horizontal(2))};
    }
  }

  Rows<Regular> rows_;
  Size size_;
};

}  // namespace fl::cuda
