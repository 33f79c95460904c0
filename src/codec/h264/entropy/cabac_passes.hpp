#pragma once

#include "codec/common/cabac_writer.hpp"
#include "codec/h264/entropy/cabac_syntax.hpp"
#include "codec/h264/headers/slice_header.hpp"

/// From a coded picture to its bytes. The next picture needs none of this, and goes on meanwhile.
namespace fl::h264 {

/// With every vector final, finds what each differs by from its prediction, and who can be skipped.
struct DeriveMvds {
  static constexpr int threads = 1;
  static int count(const Job& job) { return job.mb_count(); }

  static FL_CODE void run(const Job& job, int item) {
    Macroblock& block = job.blocks[item];
    if (block.is_intra()) return;
    MvCache field;
    FL_UNROLL
    for (int cell = 0; cell < MvCache::cells; ++cell) field.fetch(job, MbPosition(job, item), cell);
    block.skipped =
        block.type == MbType::p16x16 && block.cbf == 0 && block.mvs[0] == field.p_skip_mv();
    for (int index = 0; index < partitions_of(block.type) && !block.skipped; ++index) {
      const Partition part = partition_of(block.type, index);
      const Mv mvp = field.mvp(part);
      for (int q = 0; q < 4; ++q) {
        if (part.covers(q)) block.mvds[q] = make_mv(block.mvs[q].x - mvp.x, block.mvs[q].y - mvp.y);
      }
    }
  }
};

struct CountCabacBins {
  static constexpr int threads = 1;
  static int count(const Job& job) { return job.mb_count(); }

  static FL_CODE void run(const Job& job, int item) {
    job.blocks[item].length = static_cast<uint16_t>(CabacSyntax<false>(job, item, nullptr).write());
  }
};

/// Writes a slice, if the picture has that many. Its macroblocks go in batches, through
/// shared memory alone. While three warps make one batch's tokens, another follows the contexts of
/// the batch before, and a third writes the bytes of the one before that.
class WriteCabacSlice {
 public:
  static constexpr int threads = 160;
  static int count(const Job& job) { return job.max_slices; }

  FL_CODE void run(const Job& job, int index) {
    const SliceExtent slice(job, index);
    if (slice.first >= slice.end) return Block::once([&] { job.slices[index] = {}; });
    intervals_.start();
    Block::each_warp([&](int warp) {
      if (warp == 0) contexts_.start(job.key, qp_of(job.decision->rc_qp));
      Warp::each(warp == 1, [&](int) {
        start_slice(job, index, slice, writer_.out);
        writer_.out.align(true);
        writer_.restart();
      });
    });

    int bins = 1;
    Batch to_model{slice.first, slice.first};
    Batch to_write = to_model;
    for (int turn = 0; turn == 0 || !to_model.empty() || !to_write.empty(); ++turn) {
      const Batch fresh = take_batch(job, to_model.end, slice.end);
      Block::each_warp([&](int warp) {
        if (warp == 0) contexts_.model_bins(tokens_[(turn + 1) % 2], to_model.tokens, modelled_);
        if (warp == 1) Warp::once([&] { write_bytes(job, to_write); });
        if (warp >= 2) make_tokens(job, fresh, warp - 2, tokens_[turn % 2]);
      });
      intervals_.narrow(to_write.ends_with_pcm ? initial_range : intervals_.range(), modelled_,
                        to_model.tokens);
      bins += fresh.tokens + fresh.ends_with_pcm;
      to_write = to_model;
      to_model = fresh;
    }
    Block::once([&] {
      writer_.finish(intervals_.range());
      const bool overflowed = to_model.end < slice.end || writer_.out.size() > slice.capacity();
      job.slices[index] = {overflowed ? 0 : static_cast<int>(writer_.out.size()), bins, overflowed};
    });
  }

 private:
  using Block = Team<threads>;
  static constexpr int token_warps = threads / 32 - 2;
  static constexpr int batch_macroblocks = 32 * token_warps;
  /// The limit on a macroblock's bits keeps its tokens below this.
  static constexpr int batch_tokens = CabacIntervals<threads>::most_bins;
  static_assert(batch_tokens % 32 == 0);

  struct Batch {
    int first;
    int end;
    int tokens = 0;
    bool ends_with_pcm = false;  ///< I_PCM interrupts the arithmetic code, so it ends its batch.

    FL_CODE bool empty() const { return first == end; }
  };

  /// As many macroblocks as fit. Their tokens are laid out in starts_.
  FL_CODE Batch take_batch(const Job& job, int first, int end) {
    const int offered = std::min(end - first, int{batch_macroblocks});
    Block::each(offered, [&](int i) {
      starts_[i + 1] = job.blocks[first + i].length;
      is_pcm_[i] = job.blocks[first + i].type == MbType::pcm;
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

  /// Neighbouring macroblocks go to different warps, as a batch of large ones has few.
  FL_CODE void make_tokens(const Job& job, const Batch& batch, int warp, Token* tokens) const {
    Warp::each((batch.end - batch.first - warp + token_warps - 1) / token_warps, [&](int i) {
      const int member = i * token_warps + warp;
      CabacSyntax<true>(job, batch.first + member, tokens + starts_[member]).write();
    });
  }

  FL_CODE void write_bytes(const Job& job, const Batch& batch) {
    CabacWriter writer = writer_;  // In registers.
    intervals_.each_advance([&](Advance advance) { writer.write(advance); });
    if (batch.ends_with_pcm) {
      writer.finish(intervals_.range());
      for (const int16_t sample : job.levels[batch.end - 1].values) writer.out.byte(sample);
    }
    writer_ = writer;
  }

  Token tokens_[2][batch_tokens];
  CabacContexts contexts_;
  ModelledBin modelled_[batch_tokens];
  CabacIntervals<threads> intervals_;
  CabacWriter writer_;
  int starts_[batch_macroblocks + 1];
  bool is_pcm_[batch_macroblocks];
  int taken_;
};

/// Joins the slices in host memory. These are the only bytes that cross the bus.
class JoinSlices {
 public:
  static constexpr int threads = 128;
  /// A slice can be megabytes long, so several teams copy it.
  static constexpr int parts = 8;
  static int count(const Job& job) { return job.max_slices * parts; }

  FL_CODE void run(const Job& job, int item) {
    using Block = Team<threads>;
    const int index = item / parts;
    const SliceResult own = job.slices[index];
    const bool last = item + 1 == job.max_slices * parts;
    if (own.bytes == 0 && !last) return;
    Block::once([&] { before_ = {}; });
    Block::each(index, [&](int i) {
      atomic_add(before_.bytes, job.slices[i].bytes);
      atomic_add(before_.bins, job.slices[i].bins);
      atomic_add(before_.overflowed, job.slices[i].overflowed);
    });
    const uint8_t* const bytes =
        job.slice_bytes + Job::slice_offset(index, SliceExtent(job, index).first);
    const int first = own.bytes * (item % parts) / parts;
    const int end = own.bytes * (item % parts + 1) / parts;
    Block::each(end - first,
                [&](int i) { job.output[before_.bytes + first + i] = bytes[first + i]; });
    Block::each(last, [&](int) {
      *job.totals = {before_.bytes + own.bytes, before_.bins + own.bins,
                     before_.overflowed + own.overflowed};
    });
  }

 private:
  SliceResult before_;
};

}  // namespace fl::h264
