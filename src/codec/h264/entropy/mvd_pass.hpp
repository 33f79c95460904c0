#pragma once

#include "codec/h264/reconstruction/mv_prediction.hpp"

namespace fl::h264 {

/// Once every mv is final, finds each inter macroblock's mvds, and whether it can be P_Skip.
struct DeriveMvds {
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    Macroblock* mbs;  ///< It writes `mvds` and `skipped`.
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return args.grid.mb_count(); }

  static FL_CODE void run(const Args& args, int item) {
    Macroblock& mb = args.mbs[item];
    if (mb.is_intra()) return;
    const MbPosition at(args.grid, args.slices, item);
    MvCache cache;
    FL_UNROLL
    for (int cell = 0; cell < MvCache::cells; ++cell) cache.fetch(args.mbs, at, cell);
    mb.skipped = mb.type == MbType::p16x16 && mb.cbf == 0 && mb.mvs[0] == cache.p_skip_mv();
    for (int index = 0; index < partitions_of(mb.type) && !mb.skipped; ++index) {
      const Partition part = partition_of(mb.type, index);
      const Mv mvp = cache.mvp(part);
      for (int q = 0; q < 4; ++q) {
        if (part.covers(q)) mb.mvds[q] = make_mv(mb.mvs[q].x - mvp.x, mb.mvs[q].y - mvp.y);
      }
    }
  }
};

}  // namespace fl::h264
