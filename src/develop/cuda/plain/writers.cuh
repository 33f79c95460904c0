#pragma once

#include "develop/cuda/plain/tile.cuh"
#include "develop/job.hpp"
#include "frame/cuda/launch.cuh"

namespace fl::cuda {

// A writer takes two rows of a tile at a time. `blue_first` is the order of the reader's channels.

template <int Channels, bool Regular>
class RgbWriter {
 public:
  static constexpr bool needs_left_tile = false;

  RgbWriter(const Image& target, bool blue_first)
      : rows_(target, 0),
        height_(target.spec.size.height),
        swap_(blue_first != target.spec.format->blue_first) {}

  __device__ void write(Tile tile, int row, const TileRow& top, const TileRow& bottom) const {
    write_row(tile, tile.y + row, top);
    write_row(tile, tile.y + row + 1, bottom);
  }

 private:
  __device__ void write_row(Tile tile, int y, const TileRow& pixels) const {
    uint32_t words[tile_words * Channels];
#pragma unroll
    for (int w = 0; w < tile_words; ++w) {
      uint32_t rgba[4];
#pragma unroll
      for (int parity = 0; parity < 2; ++parity) {
        const __half2(&channel)[3] = pixels.pairs[w][parity].channel;
        const uint32_t front =
            interleave(to_bytes(swap_ ? channel[2] : channel[0]), to_bytes(channel[1]));
        const uint32_t back = to_bytes(swap_ ? channel[0] : channel[2]) | 0xff00ff00;
        rgba[parity] = __byte_perm(front, back, 0x5410);
        rgba[parity + 2] = __byte_perm(front, back, 0x7632);
      }
      constexpr uint32_t without_alpha[3] = {0x4210, 0x5421, 0x6542};
#pragma unroll
      for (int i = 0; i < Channels; ++i) {
        if constexpr (Channels == 4) {
          words[4 * w + i] = rgba[i];
        } else {
          words[3 * w + i] = __byte_perm(rgba[i], rgba[i + 1], without_alpha[i]);
        }
      }
    }
    rows_.store_if(tile.owned && y < height_, y, tile.x * Channels, words);
  }

  Rows<Regular> rows_;
  int height_;
  bool swap_;
};

/// NV12 has two planes and I420 three.
template <int PlaneCount, bool Regular>
class YuvWriter {
 public:
  /// Left-sited chroma needs the column left of the tile, which comes from the previous lane.
  static constexpr bool needs_left_tile = true;

  YuvWriter(const Image& target, bool blue_first) : height_(target.spec.size.height) {
    for (int i = 0; i < PlaneCount; ++i) planes_[i] = Rows<Regular>(target, i);
    const ColourTransform to_ycbcr = rgb_to_ycbcr(target.spec.colour);
    for (int c = 0; c < 3; ++c) {
      const double pixels_summed = c == 0 ? 1 : 8;
      for (int k = 0; k < 3; ++k) {
        const double weight = to_ycbcr[c].weights[blue_first ? 2 - k : k] / pixels_summed;
        mix_[c][k] = __float2half2_rn(static_cast<float>(weight));
      }
      mix_[c][3] = __float2half2_rn(static_cast<float>(to_ycbcr[c].offset / 255));
    }
  }

  __device__ void write(Tile tile, int row, const TileRow& top, const TileRow& bottom) const {
    const int y = tile.y + row;
    const bool inside = tile.owned && y < height_;
    write_luma(inside, tile.x, y, top);
    write_luma(inside, tile.x, y + 1, bottom);
    PixelPair sums[tile_words];
    sum_for_chroma(tile, top, bottom, sums);
    write_chroma(inside, tile.x, y / 2, sums);
  }

 private:
  __device__ uint32_t mixed(int c, const PixelPair& pair) const {
    // Green weighs most, so it comes last and the partial sums stay small and precise.
    const __half2 sum =
        __hfma2(pair.channel[2], mix_[c][2], __hfma2(pair.channel[0], mix_[c][0], mix_[c][3]));
    return to_bytes(__hfma2_sat(pair.channel[1], mix_[c][1], sum));
  }

  /// Chroma is filtered with weights 1, 2, 1 horizontally and 1, 1 vertically. The shuffle needs
  /// every lane of the warp.
  static __device__ void sum_for_chroma(Tile tile, const TileRow& top, const TileRow& bottom,
                                        PixelPair (&sums)[tile_words]) {
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      const auto column = [&](int w, int parity) {
        return __hadd2(top.pairs[w][parity].channel[c], bottom.pairs[w][parity].channel[c]);
      };
      const uint32_t neighbour = __shfl_up_sync(whole_warp, bits_of(column(tile_words - 1, 1)), 1);
#pragma unroll
      for (int w = 0; w < tile_words; ++w) {
        const __half2 right = column(w, 1);
        const __half2 left = w > 0 ? pick(bits_of(column(w - 1, 1)), bits_of(right), 0x5432)
                                   : pick(neighbour, bits_of(right), tile.x > 0 ? 0x5432 : 0x5454);
        sums[w].channel[c] = __hfma2(column(w, 0), both(2), __hadd2(left, right));
      }
    }
  }

  __device__ void write_luma(bool inside, int x, int y, const TileRow& pixels) const {
    uint32_t words[tile_words];
#pragma unroll
    for (int w = 0; w < tile_words; ++w) {
      words[w] = interleave(mixed(0, pixels.pairs[w][0]), mixed(0, pixels.pairs[w][1]));
    }
    planes_[0].store_if(inside, y, x, words);
  }

  __device__ void write_chroma(bool inside, int x, int row,
                               const PixelPair (&sums)[tile_words]) const {
    if constexpr (PlaneCount == 2) {
      uint32_t words[tile_words];
#pragma unroll
      for (int w = 0; w < tile_words; ++w)
        words[w] = interleave(mixed(1, sums[w]), mixed(2, sums[w]));
      planes_[1].store_if(inside, row, x, words);
    } else {
#pragma unroll
      for (int c = 1; c < 3; ++c) {
        uint32_t words[tile_words / 2];
#pragma unroll
        for (int i = 0; i < tile_words / 2; ++i) {
          words[i] = __byte_perm(mixed(c, sums[2 * i]), mixed(c, sums[2 * i + 1]), 0x6420);
        }
        planes_[c].store_if(inside, row, x / 2, words);
      }
    }
  }

  Rows<Regular> planes_[PlaneCount];
  int height_;
  __half2 mix_[3][4];  ///< For Y, Cb and Cr: three weights and an offset.
};

}  // namespace fl::cuda
