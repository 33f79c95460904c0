#pragma once

#include "codec/h264/analysis/intra_queue.hpp"
#include "codec/h264/slices.hpp"

namespace fl::h264 {

/// Lists the macroblocks that are not reconstructed yet in wavefront order, by a counting sort on
/// their diagonals. Each then comes after all those that it is predicted from. The order within a
/// diagonal is not fixed, and does not matter.
class QueueIntra {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    const uint8_t* reconstructed;
    int* queue;
    IntraQueueCounters* counters;
  };

  static constexpr int threads = 1024;
  static int count(const Args& /*args*/) { return 1; }

  FL_CODE void run(const Args& args, int /*item*/) {
    using Block = Team<threads>;
    const MbGrid& grid = args.grid;
    const int diagonals = grid.mb_width + 2 * grid.mb_height;
    const auto each_intra = [&](auto task) {
      Block::each(grid.mb_count(), [&](int i) {
        if (args.reconstructed[i]) return;
        const int mb_y = i / grid.mb_width;
        task(i, starts_[i % grid.mb_width + 2 * (mb_y - args.slices.top_rows[mb_y])]);
      });
    };
    Block::each(diagonals, [&](int i) { starts_[i] = 0; });
    each_intra([](int, int& length) { atomic_add(length, 1); });
    Block::once([&] {
      int total = 0;
      for (int i = 0; i < diagonals; ++i) starts_[i] = (total += starts_[i]) - starts_[i];
      *args.counters = {total, 0};
    });
    each_intra([&](int i, int& next) { args.queue[atomic_add(next, 1)] = i; });
  }

 private:
  static constexpr int max_diagonals = 2048;

  int starts_[max_diagonals];
};

}  // namespace fl::h264
