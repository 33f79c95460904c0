#pragma once

#include <algorithm>

#include "codec/common/job.hpp"
#include "compute/packed.hpp"
#include "compute/pass.hpp"

/// The passes that need only source pictures, and so run beside the coding of the picture before.
namespace fl::codec {

/// Makes the lowres picture and its padding. An item is one sample, the mean of 4x4.
template <class Input>
struct Downscale {
  struct Args {
    MbGrid grid;
    Input input;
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
    int sum = 0;
    FL_UNROLL
    for (int row = 0; row < 4; ++row) {
      sum = sad4(args.input.luma_at(4 * clamp(x, 0, 4 * mb_width - 1),
                                    4 * clamp(y, 0, 4 * mb_height - 1) + row),
                 0, sum);
    }
    *args.lowres.at(x, y) = static_cast<uint8_t>((sum + 8) >> 4);
  }
};

/// Motion estimation (ME) by SAD, for each 8x8 block of the lowres picture. It is exhaustive,
/// unless the block is still or moves much as before. At full size its range is 160 samples to
/// either side and 96 up and down.
class SearchLowres {
  static constexpr int range_x = 40;
  static constexpr int range_y = 24;
  /// A block that changed by no more than this, a level for each sample, is not searched.
  static constexpr int still_sad = 64;
  /// Nor is one that matches this well near its mv of the picture before.
  static constexpr int steady_sad = 256;
  static_assert(range_x + 8 <= lowres_padding);

 public:
  struct Args {
    LowresGrid grid;
    bool key;  ///< Then it only clears the mvs.
    ConstPlaneView lowres;
    ConstPlaneView previous_lowres;
    const Mv* previous_mvs;
    Mv* lowres_mvs;  ///< Scaled to the full size.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.count(); }

  FL_CODE void run(const Args& args, int item) {
    const Mv shift = args.key ? Mv{0, 0} : search(args, item);
    Warp::once([&] { args.lowres_mvs[item] = Mv(unit * shift.x(), unit * shift.y()); });
  }

 private:
  static constexpr int unit = fpel * lowres_scale;  ///< A lowres sample, as an mv.
  using Rows = Four[8][2];

  /// These two count in lowres samples.
  static FL_CODE Mv search(const Args& args, int item) {
    const int left = item % args.grid.width * 8;
    const int top = item / args.grid.width * 8;
    const int change = Warp::sum(16, [&](int i) {
      return sad4(load_aligned(args.lowres.at(left + i % 2 * 4, top + i / 2)),
                  load_aligned(args.previous_lowres.at(left + i % 2 * 4, top + i / 2)));
    });
    if (change <= still_sad) return {0, 0};
    Rows own;
    FL_UNROLL
    for (int i = 0; i < 16; ++i)
      own[i / 2][i % 2] = load_aligned(args.lowres.at(left + i % 2 * 4, top + i / 2));

    // Five rows of six, shifted in turn.
    const auto nearby = [before = args.previous_mvs[item]](int i) {
      return Mv(clamp(before.x() / unit + i % 6 - 3 + i / 6 % 2, -range_x, range_x - 1),
                clamp(before.y() / unit + i / 6 - 2, -range_y, range_y - 1));
    };
    const Warp::Best near = Warp::best(30, [&](int i) {
      const Mv shift = nearby(i);
      const uint8_t* const corner = args.previous_lowres.at(left + shift.x(), top + shift.y());
      int cost = absolute(shift.x()) + absolute(shift.y());
      FL_UNROLL
      for (int k = 0; k < 16; ++k) {
        cost = sad4(own[k / 2][k % 2],
                    load_four(corner, k / 2 * (args.previous_lowres.pitch >> 2) + k % 2), cost);
      }
      return cost;
    });
    return near.cost <= steady_sad ? nearby(near.index) : search_all(args, own, left, top);
  }

  static FL_CODE Mv search_all(const Args& args, const Rows& own, int left, int top) {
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
    return {position % (2 * range_x) - range_x, position / (2 * range_x) - range_y};
  }
};

/// From the input to the lowres picture and its mvs. `input` is the job's, as a view that gives
/// luma of 8 bits.
template <class Runner, class Input>
void prepare(const Runner& runner, MbGrid grid, const Input& input, const Job& job) {
  run<Downscale<Input>>(runner, {.grid = grid, .input = input, .lowres = job.prepared.lowres});
  run<SearchLowres>(runner, {.grid = LowresGrid(grid),
                             .key = job.header.idr,
                             .lowres = job.prepared.lowres,
                             .previous_lowres = job.previous.lowres,
                             .previous_mvs = job.previous.lowres_mvs,
                             .lowres_mvs = job.prepared.lowres_mvs});
}

}  // namespace fl::codec
