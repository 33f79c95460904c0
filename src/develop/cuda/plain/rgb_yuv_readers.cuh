#pragma once

#include "develop/cuda/plain/tile.cuh"
#include "develop/job.hpp"

namespace fl::cuda {

/// Reads a tile of grey or interleaved RGB.
template <int Channels, bool Regular>
class RgbReader {
 public:
  static constexpr int resident_blocks = 4;

  explicit RgbReader(const Image& source) : rows_(source, 0), height_(source.spec.size.height) {}

  struct Window {
    uint32_t words[tile_height][tile_words * Channels];
  };

  __device__ Window load(Tile tile) const {
    Window window;
#pragma unroll
    for (int row = 0; row < tile_height; ++row) {
      rows_.load(min(tile.y + row, height_ - 1), tile.x * Channels, window.words[row]);
    }
    return window;
  }

  __device__ TileRow read(const Window& window, int row) const {
    TileRow result;
#pragma unroll
    for (int pair = 0; pair < 2 * tile_words; ++pair) {
#pragma unroll
      for (int c = 0; c < 3; ++c) {
        const int first = (pair / 2 * 4 + pair % 2) * Channels + (Channels > 1 ? c : 0);
        const int second = first + 2 * Channels;
        const uint32_t bytes =
            __byte_perm(window.words[row][first / 4], window.words[row][second / 4],
                        first % 4 | (4 + second % 4) << 8);
        result.pairs[pair / 2][pair % 2].channel[c] = normalised(as_pair(bytes & 0x00ff00ff));
      }
    }
    return result;
  }

 private:
  Rows<Regular> rows_;
  int height_;
};

/// Reads a tile of 4:2:0 YCbCr, interpolating the chroma. The terms of the matrix cancel, which
/// halves are too coarse for, so it works in float.
template <bool Regular>
class YuvReader {
  static constexpr int chroma_columns = tile_width / 2 + 2;
  static constexpr int chroma_rows = tile_height / 2 + 2;

 public:
  static constexpr int resident_blocks = 4;

  explicit YuvReader(const Image& source)
      : luma_(source, 0),
        size_(source.spec.size),
        horizontal_shares_(horizontal_shares(source.spec.colour.siting)),
        vertical_shares_(vertical_shares(source.spec.colour.siting)) {
    const ChromaPlanes chroma(source);
    chroma_[0] = Rows<Regular>(chroma.cb, source.spec.extent(1));
    chroma_[1] = Rows<Regular>(chroma.cr, source.spec.extent(1));
    step_ = chroma.step;
    const ColourTransform to_rgb = ycbcr_to_rgb(source.spec.colour);
    for (int c = 0; c < 3; ++c) {
      for (int k = 0; k < 3; ++k) mix_[c][k] = static_cast<float>(to_rgb[c].weights[k] / 255);
      mix_[c][3] = static_cast<float>(to_rgb[c].offset / 255);
    }
  }

  /// The chroma reaches one cell beyond the tile all round.
  struct Window {
    uint32_t luma[tile_height][tile_words];
    float chroma[2][chroma_rows][chroma_columns];
  };

  __device__ Window load(Tile tile) const {
    Window window;
#pragma unroll
    for (int row = 0; row < tile_height; ++row) {
      luma_.load(min(tile.y + row, size_.height - 1), tile.x, window.luma[row]);
    }
#pragma unroll
    for (int i = 0; i < chroma_rows * chroma_columns; ++i) {
      const int row = min(max(tile.y / 2 + i / chroma_columns - 1, 0), (size_.height - 1) / 2);
      const int cell = min(max(tile.x / 2 + i % chroma_columns - 1, 0), (size_.width - 1) / 2);
#pragma unroll
      for (int c = 0; c < 2; ++c) {
        window.chroma[c][i / chroma_columns][i % chroma_columns] =
            *chroma_[c].at(row, cell * step_);
      }
    }
    return window;
  }

  __device__ TileRow read(const Window& window, int row) const {
    TileRow result;
#pragma unroll
    for (int pair = 0; pair < 2 * tile_words; ++pair) {
      const int x = pair / 2 * 4 + pair % 2;
#pragma unroll
      for (int c = 0; c < 3; ++c) {
        result.pairs[pair / 2][pair % 2].channel[c] =
            __floats2half2_rn(channel(window, c, x, row), channel(window, c, x + 2, row));
      }
    }
    return result;
  }

 private:
  static __device__ float blend(float own, float next, ChromaShares shares, int position) {
    return own + (next - own) * 0.25F * (position % 2 == 0 ? shares.before : shares.after);
  }

  __device__ float chroma(const float (&cells)[chroma_rows][chroma_columns], int x, int y) const {
    const auto column = [&](int cell) {
      return blend(cells[y / 2 + 1][cell], cells[y / 2 + y % 2 * 2][cell], vertical_shares_, y);
    };
    return blend(column(x / 2 + 1), column(x / 2 + x % 2 * 2), horizontal_shares_, x);
  }

  __device__ float channel(const Window& window, int c, int x, int y) const {
    const float luma = window.luma[y][x / 4] >> x % 4 * 8 & 0xff;
    return __saturatef(mix_[c][0] * luma + mix_[c][1] * chroma(window.chroma[0], x, y) +
                       mix_[c][2] * chroma(window.chroma[1], x, y) + mix_[c][3]);
  }

  Rows<Regular> luma_;
  Rows<Regular> chroma_[2];
  int step_;
  Size size_;
  ChromaShares horizontal_shares_;
  ChromaShares vertical_shares_;
  float mix_[3][4];
};

}  // namespace fl::cuda
