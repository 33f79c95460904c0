#pragma once

#include <algorithm>

#include "codec/common/lowres.hpp"
#include "compute/integer.hpp"

namespace fl::codec {

/// Blurs the luma where it moves, for a bitrate that cannot follow the motion. Sharp detail that is
/// left in the wrong place is worse than none, and costs bits to clear away. What stands still is
/// free to keep, and stays sharp. An item is the 4x4 samples of one lowres sample.
template <class Sample>
struct BlurSource {
  struct Args {
    MbGrid grid;
    /// Up to `whole` it is the share of the blurred picture. The filter widens with it throughout.
    int blur;
    ConstPlaneView lowres;
    ConstPlaneView previous_lowres;
    int depth;
    BasicPlaneView<Sample> luma;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return 16 * args.grid.mb_count(); }

  static FL_CODE void run(const Args& args, int item) {
    if (args.blur == 0) return;
    const int x = item % (4 * args.grid.mb_width);
    const int y = item / (4 * args.grid.mb_width);
    const Tent tent{5 + args.blur / 3};
    int sums[4][4] = {};
    int weights[4] = {};
    int change = 0;
    for (int dy = -tent.reach(); dy <= tent.reach(); ++dy) {
      int row[4] = {};
      for (int dx = -tent.reach(); dx <= tent.reach(); ++dx) {
        const int value = *args.lowres.at(x + dx, y + dy);
        change += absolute(value - *args.previous_lowres.at(x + dx, y + dy));
        FL_UNROLL
        for (int i = 0; i < 4; ++i) row[i] += tent.weight(dx, i) * value;
      }
      FL_UNROLL
      for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] += tent.weight(dy, i / 4) * row[i % 4];
      FL_UNROLL
      for (int i = 0; i < 4; ++i) weights[i] += tent.weight(dy, i);
    }

    const int mean_change = change / ((2 * tent.reach() + 1) * (2 * tent.reach() + 1));
    const int share = std::min({args.blur, share_per_level * mean_change, int{whole}});
    FL_UNROLL
    for (int row = 0; row < 4; ++row) {
      Sample* const samples = args.luma.at(4 * x, 4 * y + row);
      FL_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int blurred = share * sums[row][i] / (weights[row] * weights[i]) << (args.depth - 8);
        samples[i] =
            static_cast<Sample>((samples[i] * (whole - share) + blurred + whole / 2) / whole);
      }
    }
  }

 private:
  static constexpr int whole = 16;
  /// Of the change in the lowres picture. A sensor's noise is less than one level there.
  static constexpr int share_per_level = 6;

  /// A triangular filter from the lowres picture to the full size.
  struct Tent {
    int radius;  ///< At the full size.

    constexpr int reach() const { return (radius + 1) / lowres_scale; }

    /// Of the lowres sample that lies `offset` away, for one of the item's four samples.
    FL_CODE int weight(int offset, int sample) const {
      return std::max(2 * radius - absolute(2 * (lowres_scale * offset - sample) + 3), 0);
    }
  };
};

}  // namespace fl::codec
