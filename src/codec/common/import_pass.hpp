#pragma once

#include <algorithm>

#include "codec/common/picture.hpp"
#include "compute/packed.hpp"

namespace fl::codec {

/// Copies the input into planes of whole macroblocks, repeating its last row and column. An item is
/// 8x4 pixels.
struct ImportPicture {
  struct Args {
    MbGrid grid;
    Nv12View input;
    PictureView source;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return 8 * args.grid.mb_count(); }

  static FL_CODE void run(const Args& args, int item) {
    const Nv12View& input = args.input;
    const int x = item % (2 * args.grid.mb_width) * 8;
    const int y = item / (2 * args.grid.mb_width) * 4;
    Four words[6][2];  // Four rows of luma, and two of chroma.
    FL_UNROLL
    for (int row = 0; row < 6; ++row) {
      const bool luma = row < 4;
      const uint8_t* const line =
          luma ? input.luma.at(0, std::min(y + row, input.height - 1))
               : input.chroma.at(0, std::min(y / 2 + row - 4, input.height / 2 - 1));
      FL_UNROLL
      for (int i = 0; i < 2; ++i) words[row][i] = fetch(line, x + 4 * i, input.width, luma ? 1 : 2);
    }
    FL_UNROLL
    for (int i = 0; i < 8; ++i)
      store_aligned(args.source[0].at(x + i % 2 * 4, y + i / 2), words[i / 2][i % 2]);
    FL_UNROLL
    for (int i = 0; i < 4; ++i) {
      store_aligned(args.source[1 + i % 2].at(x / 2, y / 2 + i / 2), gather_four([&](int k) {
                      return sample_of(words[4 + i / 2][k / 2], k % 2 * 2 + i % 2);
                    }));
    }
  }

 private:
  static FL_CODE Four fetch(const uint8_t* line, int x, int width, int channels) {
    if (x + 8 <= width) return load_four(line + x);
    return gather_four(
        [&](int i) { return line[std::min(x + i, width - channels + i % channels)]; });
  }
};

}  // namespace fl::codec
