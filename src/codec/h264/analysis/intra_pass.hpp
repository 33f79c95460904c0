#pragma once

#include "codec/h264/analysis/intra_coder.hpp"
#include "codec/h264/analysis/standing.hpp"

namespace fl::h264 {

/// Codes the queued macroblocks, with one warp for the luma and one for the chroma. Each block
/// takes tickets from the queue until it is empty. It waits only for macroblocks with earlier
/// tickets, which are held by blocks that are running, so it cannot hang on a small or busy GPU.
class CodeIntra {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    bool idr;
    PictureCosts costs;
    ConstPictureView source;
    const int* queue;
    IntraQueueCounters* counters;
    Macroblock* mbs;
    CodedMbStore coded;  ///< It also predicts from `unfiltered`.
    uint8_t* reconstructed;
  };
  static constexpr int threads = 64;

  /// In an IDR picture each row is one chain of macroblocks that wait for each other. More blocks
  /// than chains would only wait, and keep other encoders off the GPU.
  static int count(const Args& args) {
    return args.idr ? args.grid.mb_height : std::min(5 * args.grid.mb_height, 1024);
  }

  FL_CODE void run(const Args& args, int /*item*/) {
    while (true) {
      Block::once([&] { ticket_ = atomic_add(args.counters->next_ticket, 1); });
      if (ticket_ >= args.counters->length) return;
      const MbPosition at(args.grid, args.slices, args.queue[ticket_]);
      Block::each_warp([&](int part) { code(args, at, part); });
      Block::each_warp([&](int part) {
        if (part == luma) commit(args, at);
      });
    }
  }

 private:
  using Block = Team<threads>;
  enum Part { luma, chroma };

  FL_CODE void code(const Args& args, MbPosition at, int part) {
    const Costs costs = args.costs.at(at.index);
    const IntraTypes types = args.idr                                      ? IntraTypes::both
                             : args.mbs[at.index].type == MbType::intra8x8 ? IntraTypes::only_8x8
                                                                           : IntraTypes::only_16x16;
    IntraCoder& coder = coders_[part];
    coder.load_source(args.source, at);
    // Only Intra_8x8 looks to the top right.
    at.has_top_right &= part == luma && types != IntraTypes::only_16x16;
    await(4, [&](int i) {  // Left, top left, top, top right.
      const bool available =
          i == 3 ? at.has_top_right : (i == 2 || at.has_left) && (i == 0 || at.has_top);
      return available ? &args.reconstructed[i == 0 ? at.index - 1 : at.neighbour(i - 2, -1)]
                       : nullptr;
    });
    const PictureView& unfiltered = args.coded.unfiltered;
    const CodedResidual coded = part == luma
                                    ? coder.code_luma(unfiltered[0], args.mbs, at, costs, types)
                                    : coder.code_chroma(unfiltered[1], unfiltered[2], at, costs);
    Warp::once([&] {
      cbfs_[part] = coded.cbf;
      bits_[part] = coded.bits;
    });
  }

  FL_CODE void commit(const Args& args, const MbPosition& at) {
    IntraCoder& coder = coders_[luma];
    coder.take_chroma(coders_[chroma]);
    CodedResidual coded{cbfs_[luma] | cbfs_[chroma], bits_[luma] + bits_[chroma]};
    if (coded.bits > max_mb_bits) coded = coder.code_pcm();
    args.coded.commit(at, coder.coding().recon, coder.coding().levels, coded);
    Warp::once([&] {
      Macroblock mb = coder.mb();
      mb.cbf = coded.cbf;
      args.mbs[at.index] = mb;
    });
    announce(args.reconstructed[at.index]);
  }

  IntraCoder coders_[2];
  uint32_t cbfs_[2];
  int bits_[2];
  int ticket_;
};

}  // namespace fl::h264
