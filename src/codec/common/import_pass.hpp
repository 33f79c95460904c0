#pragma once

#include "codec/common/picture.hpp"
#include "compute/packed.hpp"

namespace fl::codec {

/// Copies the input into planes of whole macroblocks. An item is 8x4 pixels.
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
    for (int i = 0; i < 12; ++i) {
      words[i / 2][i % 2] = i < 8 ? input.luma_at(x + i % 2 * 4, y + i / 2)
                                  : input.chroma_at(x + i % 2 * 4, y / 2 + i / 2 - 4);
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
};

}  // namespace fl::codec
