#pragma once

#include <algorithm>

#include "codec/hevc/grid.hpp"

namespace fl::hevc {

/// The encoder's input: NV12, or P010 if it has 10 bits.
struct InputView {
  Nv12View bytes;
  int depth;

  /// Beyond the last row and column, those are repeated.
  FL_CODE Sample at(int plane, int x, int y) const {
    const int shift = subsampling(plane);
    const uint8_t* const row =
        (plane == 0 ? bytes.luma : bytes.chroma).at(0, std::min(y, (bytes.height >> shift) - 1));
    const int i = (std::min(x, (bytes.width >> shift) - 1) << shift) + plane / 2;
    return static_cast<Sample>(depth == 8 ? row[i]
                                          : (row[2 * i] | row[2 * i + 1] << 8) >> (16 - depth));
  }

  /// In 8 bits, for Downscale.
  FL_CODE Four luma_at(int x, int y) const {
    if (depth == 8) return bytes.luma_at(x, y);
    return gather_four([&](int i) { return at(0, x + i, y) >> (depth - 8); });
  }
};

/// Copies the input into planes of whole trees. An item is 4x2 pixels.
struct ImportPicture {
  struct Args {
    Grid grid;
    InputView input;
    Picture source;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return 128 * args.grid.count(log2_tree); }

  static FL_CODE void run(const Args& args, int item) {
    const int across = 8 * args.grid.across(log2_tree);
    const int x = item % across * 4;
    const int y = item / across * 2;
    Sample samples[12];  // Two rows of luma, and two pairs of chroma.
    FL_UNROLL
    for (int i = 0; i < 12; ++i)
      samples[i] = i < 8 ? args.input.at(0, x + i % 4, y + i / 4)
                         : args.input.at(i / 2 - 3, x / 2 + i % 2, y / 2);
    FL_UNROLL
    for (int i = 0; i < 12; ++i)
      *(i < 8 ? args.source[0].at(x + i % 4, y + i / 4)
              : args.source[i / 2 - 3].at(x / 2 + i % 2, y / 2)) = samples[i];
  }
};

}  // namespace fl::hevc
