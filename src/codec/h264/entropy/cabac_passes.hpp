#pragma once

#include <algorithm>

#include "codec/common/cabac_writer.hpp"
#include "codec/h264/entropy/cabac_syntax.hpp"
#include "codec/h264/headers/slice_header.hpp"

/// From a coded picture to its slices, with CABAC.
namespace fl::h264 {

/// Counts each macroblock's tokens, so that many can then be written at once, each in its place.
struct CountCabacBins {
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    bool idr;
    const CoeffLevels* coeff_levels;
    Macroblock* mbs;  ///< It writes `coded_length`.
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return args.grid.mb_count(); }

  static FL_CODE void run(const Args& args, int item) {
    const MbPosition at(args.grid, args.slices, item);
    args.mbs[item].coded_length = static_cast<uint16_t>(
        CabacSyntax<false>(at, args.idr, args.mbs, args.coeff_levels, nullptr).write());
  }
};

/// Writes a slice, if the picture has that many. Its macroblocks go in batches through a pipeline
/// in shared memory. While three warps make one batch's tokens, another finds the probabilities of
/// the batch before, and the fifth writes the bytes of the one before that. Between those steps,
/// all threads narrow the intervals.
class WriteCabacSlice {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    SliceHeader header;
    const RateDecision* decision;
    const Macroblock* mbs;
    const CoeffLevels* coeff_levels;
    uint8_t* slice_bytes;
    SliceResult* slice_results;
  };

  static constexpr int threads = 160;
  static int count(const Args& args) { return args.slices.max_slices; }

  FL_CODE void run(const Args& args, int index) {
    const SliceExtent slice(args.grid, args.slices, index);
    if (slice.empty()) return Block::once([&] { args.slice_results[index] = {}; });
    intervals_.start();
    Block::each_warp([&](int warp) {
      if (warp == 0) start_contexts(contexts_, args.header.idr, qp_of(args.decision->rc_qp));
      Warp::each(warp == 1, [&](int) {
        start_slice(args.header, slice, qp_of(args.decision->rc_qp), args.slice_bytes, writer_.out);
        writer_.out.align(true);  // cabac_alignment_one_bit
        writer_.restart();
      });
    });

    int bins = 1;  // The last end_of_slice_flag is no token.
    Batch to_model{slice.first_mb, slice.first_mb};
    Batch to_write = to_model;
    for (int turn = 0; turn == 0 || !to_model.empty() || !to_write.empty(); ++turn) {
      const Batch fresh = take_batch(args, to_model.end, slice.end_mb);
      Block::each_warp([&](int warp) {
        if (warp == 0) contexts_.model_bins(tokens_[(turn + 1) % 2], to_model.tokens, modelled_);
        if (warp == 1) Warp::once([&] { write_bytes(args, to_write); });
        if (warp >= 2) make_tokens(args, fresh, warp - 2, tokens_[turn % 2]);
      });
      intervals_.narrow(to_write.ends_with_pcm ? initial_range : intervals_.range(), modelled_,
                        to_model.tokens);
      bins += fresh.tokens + fresh.ends_with_pcm;
      to_write = to_model;
      to_model = fresh;
    }
    Block::once([&] {
      writer_.finish(intervals_.range());
      const bool overflowed = to_model.end < slice.end_mb || writer_.out.size() > slice.capacity();
      args.slice_results[index] = {overflowed ? 0 : static_cast<int>(writer_.out.size()), bins,
                                   overflowed};
    });
  }

 private:
  using Block = Team<threads>;
  static constexpr int token_warps = threads / 32 - 2;
  static constexpr int batch_mbs = 32 * token_warps;
  /// The limit on a macroblock's bits keeps its tokens below this.
  static constexpr int batch_tokens = CabacIntervals<threads>::max_bins;
  static_assert(batch_tokens % 32 == 0);

  struct Batch {
    int first;
    int end;
    int tokens = 0;
    bool ends_with_pcm = false;  ///< I_PCM interrupts the arithmetic code, so it ends its batch.

    FL_CODE bool empty() const { return first == end; }
  };

  /// As many macroblocks as fit. Their tokens are laid out in starts_.
  FL_CODE Batch take_batch(const Args& args, int first, int end) {
    const int offered = std::min(end - first, int{batch_mbs});
    Block::each(offered, [&](int i) {
      starts_[i + 1] = args.mbs[first + i].coded_length;
      is_pcm_[i] = args.mbs[first + i].type == MbType::pcm;
    });
    Block::once([&] {
      int total = starts_[0] = 0;
      int taken = 0;
      bool open = true;
      for (int i = 0; i < offered; ++i) {
        starts_[i + 1] = total += starts_[i + 1];
        taken += open && total <= batch_tokens;
        open &= !is_pcm_[i];
      }
      taken_ = taken;
    });
    return {first, first + taken_, starts_[taken_], taken_ > 0 && is_pcm_[taken_ - 1]};
  }

  /// Consecutive macroblocks go to different warps, so that all three have work even when a batch
  /// holds only a few large ones.
  FL_CODE void make_tokens(const Args& args, const Batch& batch, int warp, Token* tokens) const {
    Warp::each((batch.end - batch.first - warp + token_warps - 1) / token_warps, [&](int i) {
      const int member = i * token_warps + warp;
      const MbPosition at(args.grid, args.slices, batch.first + member);
      CabacSyntax<true>(at, args.header.idr, args.mbs, args.coeff_levels, tokens + starts_[member])
          .write();
    });
  }

  FL_CODE void write_bytes(const Args& args, const Batch& batch) {
    CabacWriter writer = writer_;  // A copy, which stays in registers.
    intervals_.each_advance([&](Advance advance) { writer.write(advance); });
    if (batch.ends_with_pcm) {
      writer.finish(intervals_.range());
      for (const int16_t sample : args.coeff_levels[batch.end - 1].values) writer.out.byte(sample);
    }
    writer_ = writer;
  }

  Token tokens_[2][batch_tokens];
  SliceContexts contexts_;
  ModelledBin modelled_[batch_tokens];
  CabacIntervals<threads> intervals_;
  CabacWriter writer_;
  int starts_[batch_mbs + 1];
  bool is_pcm_[batch_mbs];
  int taken_;
};

}  // namespace fl::h264
