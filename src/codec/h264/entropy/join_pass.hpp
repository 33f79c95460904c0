#pragma once

#include "codec/h264/slices.hpp"

namespace fl::h264 {

/// Joins the slices in host memory. These are the only bytes that cross the bus.
class JoinSlices {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    const uint8_t* slice_bytes;
    const SliceResult* slice_results;
    uint8_t* picture_bytes;
    SliceResult* totals;
  };

  static constexpr int threads = 128;
  /// A slice can be megabytes long, so several teams copy it.
  static constexpr int parts = 8;
  static int count(const Args& args) { return args.slices.max_slices * parts; }

  FL_CODE void run(const Args& args, int item) {
    using Block = Team<threads>;
    const int index = item / parts;
    const SliceResult own = args.slice_results[index];
    const bool last = item + 1 == args.slices.max_slices * parts;
    if (own.bytes == 0 && !last) return;
    Block::once([&] { before_ = {}; });
    Block::each(index, [&](int i) {
      atomic_add(before_.bytes, args.slice_results[i].bytes);
      atomic_add(before_.bins, args.slice_results[i].bins);
      atomic_add(before_.overflowed, args.slice_results[i].overflowed);
    });
    const uint8_t* const bytes =
        args.slice_bytes + SliceExtent(args.grid, args.slices, index).offset();
    const int first = own.bytes * (item % parts) / parts;
    const int end = own.bytes * (item % parts + 1) / parts;
    Block::each(end - first,
                [&](int i) { args.picture_bytes[before_.bytes + first + i] = bytes[first + i]; });
    Block::each(last, [&](int) {
      *args.totals = {before_.bytes + own.bytes, before_.bins + own.bins,
                      before_.overflowed + own.overflowed};
    });
  }

 private:
  SliceResult before_;  ///< The sums over the earlier slices.
};

}  // namespace fl::h264
