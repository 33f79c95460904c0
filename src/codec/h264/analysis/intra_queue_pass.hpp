#pragma once

#include "codec/h264/analysis/standing.hpp"
#include "codec/h264/slices.hpp"
#include "compute/atomics.hpp"
#include "compute/team.hpp"

namespace fl::h264 {

/// Lists the macroblocks that are not reconstructed yet by their depths (see ChooseIntra), with a
/// counting sort. Each then comes after all those that it is predicted from. The order among those
/// of one depth is not fixed, and does not matter.
class QueueIntra {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    bool idr;
    const uint8_t* reconstructed;
    const uint16_t* depths;  ///< In an IDR picture, a macroblock's diagonal stands for it.
    int* queue;
    IntraQueueCounters* counters;
  };
  static constexpr int threads = 1024;
  static int count(const Args& /*args*/) { return 1; }

  FL_CODE void run(const Args& args, int /*item*/) {
    using Block = Team<threads>;
    const MbGrid& grid = args.grid;
    const auto each_intra = [&](auto task) {
      Block::each(grid.mb_count(), [&](int i) {
        const int depth =
            args.idr ? grid.x_of(i) + 2 * (grid.y_of(i) - args.slices.top_rows[grid.y_of(i)])
                     : args.depths[i];
        if (!args.reconstructed[i]) task(i, depth);
      });
    };
    Block::each(max_depths, [&](int i) { ends_[i] = 0; });
    each_intra([&](int, int depth) { atomic_add(ends_[depth], 1); });
    Block::each(groups, [&](int group) {
      int total = 0;
      for (int i = 0; i < group_size; ++i) total = ends_[group * group_size + i] += total;
      group_ends_[group] = total;
    });
    Block::prefix_sum(group_ends_);
    Block::once([&] { *args.counters = {group_ends_.back(), 0}; });
    each_intra([&](int i, int depth) {
      const int start = depth < group_size ? 0 : group_ends_[depth / group_size - 1];
      args.queue[start + atomic_add(ends_[depth], -1) - 1] = i;
    });
  }

 private:
  /// Two for each diagonal of the tallest picture, which is 272 macroblocks wide.
  static constexpr int max_depths = 2 * (272 + 2 * max_mb_height);
  static constexpr int groups = 288;
  static constexpr int group_size = max_depths / groups;
  static_assert(max_depths % groups == 0);

  int ends_[max_depths];  ///< Of each depth's places, within those of its group.
  std::array<int, groups> group_ends_;
};

}  // namespace fl::h264
