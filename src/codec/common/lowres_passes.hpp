#pragma once

#include <algorithm>

#include "codec/common/lowres.hpp"
#include "codec/common/mv.hpp"
#include "compute/packed.hpp"

/// The passes that need only source pictures, and so run beside the coding of the picture before.
namespace fl::codec {

/// Makes the lowres picture and its padding. An item is one sample, the mean of 4x4.
struct Downscale {
  struct Args {
    MbGrid grid;
    ConstPlaneView luma;
    PlaneView lowres;
  };

  static constexpr int threads = 1;
  static constexpr int padded(int mbs) { return 4 * mbs + 2 * lowres_padding; }
  static int count(const Args& args) {
    return padded(args.grid.mb_width) * padded(args.grid.mb_height);
  }

  static FL_CODE void run(const Args& args, int item) {
    const auto [mb_width, mb_height] = args.grid;
    const int x = item % padded(mb_width) - lowres_padding;
    const int y = item / padded(mb_width) - lowres_padding;
    const uint8_t* const corner =
        args.luma.at(4 * clamp(x, 0, 4 * mb_width - 1), 4 * clamp(y, 0, 4 * mb_height - 1));
    int sum = 0;
    FL_UNROLL
    for (int row = 0; row < 4; ++row) sum += sad4(load_aligned(corner + row * args.luma.pitch), 0);
    *args.lowres.at(x, y) = static_cast<uint8_t>((sum + 8) >> 4);
  }
};

/// Exhaustive motion estimation (ME) by SAD, for each 8x8 block of the lowres picture. At full size
/// its range is 160 samples to either side and 96 up and down.
class SearchLowres {
  static constexpr int range_x = 40;
  static constexpr int range_y = 24;
  static_assert(range_x + 8 <= lowres_padding);

 public:
  struct Args {
    LowresGrid grid;
    ConstPlaneView lowres;
    ConstPlaneView previous_lowres;
    Mv* lowres_mvs;  ///< Scaled to the full size.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.count(); }

  FL_CODE void run(const Args& args, int item) {
    const int left = item % args.grid.width * 8;
    const int top = item / args.grid.width * 8;
    Four own[8][2];
    FL_UNROLL
    for (int i = 0; i < 16; ++i)
      own[i / 2][i % 2] = load_aligned(args.lowres.at(left + i % 2 * 4, top + i / 2));

    // A task takes a patch of 4x6 positions, which share the rows that it fetches. A key holds a
    // cost above 12 bits of position, so the least key names the best position.
    constexpr int patches_across = 2 * range_x / 4;
    constexpr int patch_rows = 6;
    const uint32_t key = Warp::least(patches_across * 2 * range_y / patch_rows, [&](int task) {
      const int dx = task % patches_across * 4 - range_x;
      const int dy = task / patches_across * patch_rows - range_y;
      int costs[patch_rows][4] = {};
      FL_UNROLL
      for (int row = 0; row < 8 + patch_rows - 1; ++row) {
        const uint8_t* const line = args.previous_lowres.at(left + dx, top + dy + row);
        const uint64_t front = load_aligned(line) | uint64_t{load_aligned(line + 4)} << 32;
        const uint64_t back = front >> 32 | uint64_t{load_aligned(line + 8)} << 32;
        FL_UNROLL
        for (int i = 0; i < 4 * patch_rows; ++i) {
          const int own_row = row - i / 4;
          if (own_row < 0 || own_row >= 8) continue;
          int& cost = costs[i / 4][i % 4];
          cost = sad4(own[own_row][0], static_cast<Four>(front >> i % 4 * 8), cost);
          cost = sad4(own[own_row][1], static_cast<Four>(back >> i % 4 * 8), cost);
        }
      }
      uint32_t best = UINT32_MAX;
      FL_UNROLL
      for (int i = 0; i < 4 * patch_rows; ++i) {
        const int x = dx + i % 4;
        const int y = dy + i / 4;
        const int cost = costs[i / 4][i % 4] + absolute(x) + absolute(y);
        best = std::min<uint32_t>(best, cost * 4096 + (y + range_y) * 2 * range_x + x + range_x);
      }
      return best;
    });
    const int position = key & 0xfff;
    Warp::once([&] {
      args.lowres_mvs[item] = make_mv(fpel * lowres_scale * (position % (2 * range_x) - range_x),
                                      fpel * lowres_scale * (position / (2 * range_x) - range_y));
    });
  }
};

}  // namespace fl::codec
