#pragma once

#include "codec/h264/analysis/standing.hpp"
#include "codec/h264/parameters.hpp"
#include "codec/h264/slices.hpp"
#include "compute/team.hpp"

namespace fl::h264 {

/// Decides which of TryIntra's offers to take, in one slice. An intra macroblock must wait for its
/// intra neighbours, and the longest chain of them sets the picture's time. A macroblock's *depth*
/// is the length of the longest chain that ends in it, and the deeper it would lie, the more it
/// must gain. So a chain across a flat sky breaks early, where that costs least, and a scene cut is
/// all intra.
class ChooseIntra {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    const IntraOffer* offers;
    const Standing* intra_standings;
    uint16_t* depths;  ///< 0 where it stays inter. Of the others it also writes:
    Macroblock* mbs;   ///< the `type`,
    Standing* standings;
    uint8_t* reconstructed;
  };
  static constexpr int threads = 512;
  static int count(const Args& args) { return args.slices.max_slices; }

  FL_CODE void run(const Args& args, int slice) {
    const int top = args.slices.first_rows[slice];
    const int end = args.slices.first_rows[slice + 1];
    const int band = capacity / pitch_of(args.grid) - 1;
    for (int first = top; first < end; first += band)
      choose(args, first, std::min(end - first, band), first > top);
  }

 private:
  using Block = Team<threads>;
  static constexpr int capacity = 4096;

  /// An offer, while its macroblock's depth is being found.
  struct alignas(4) Bid {
    uint16_t cell;
    uint8_t gain;
    uint8_t length;  ///< Intra_8x8 takes twice as long.
  };

  /// Cells without a macroblock part one row from the next.
  static constexpr int pitch_of(const MbGrid& grid) { return grid.mb_width + 1; }

  FL_CODE void choose(const Args& args, int first_row, int rows, bool has_above) {
    const int width = args.grid.mb_width;
    const int pitch = pitch_of(args.grid);
    const int first_mb = args.grid.index(0, first_row);
    Block::each((rows + 1) * pitch + 1, [&](int i) {
      const bool above = has_above && i > 0 && i <= width;
      depths_[i] = above ? args.depths[first_mb - pitch + i] : 0;
      if (i == 0) bid_count_ = 0;
    });
    const auto cell_of = [&](int i) { return pitch + 1 + i + args.grid.y_of(i); };
    Block::each(rows * width, [&](int i) {
      const IntraOffer offer = args.offers[first_mb + i];
      if (offer.gain == 0) return;
      bids_[atomic_add(bid_count_, 1)] = {
          static_cast<uint16_t>(cell_of(i)), offer.gain,
          static_cast<uint8_t>(1 + (offer.type == MbType::intra8x8))};
    });

    // A depth follows from those of the earlier neighbours, so there is only one state in which
    // none changes. Revising them all at once finds it in far fewer rounds than a slice is wide.
    const auto revise = [&](int i) {
      const Bid bid = bids_[i];
      const uint16_t* const own = &depths_[bid.cell];
      const int depth =
          bid.length + std::max({own[-1], own[-pitch - 1], own[-pitch], own[1 - pitch]});
      const int toll = 2 * std::max(depth - args.parameters.free_intra_depth, 0);  // A bit a step.
      revised_[i] = bid.gain > std::min(toll, IntraOffer::irresistible - 1) ? depth : 0;
      return revised_[i] != *own;
    };
    while (Block::any(bid_count_, revise))
      Block::each(bid_count_, [&](int i) { depths_[bids_[i].cell] = revised_[i]; });

    Block::each(rows * width, [&](int i) {
      const int index = first_mb + i;
      args.depths[index] = depths_[cell_of(i)];
      if (depths_[cell_of(i)] == 0) return;
      args.mbs[index].type = args.offers[index].type;
      args.standings[index] = args.intra_standings[index];
      args.reconstructed[index] = 0;
    });
  }

  uint16_t depths_[capacity + 1];  ///< Of a band of rows, and the one above it.
  Bid bids_[capacity];
  uint16_t revised_[capacity];
  int bid_count_;
};

}  // namespace fl::h264
