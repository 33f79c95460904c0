#pragma once

#include <algorithm>
#include <array>

#include "codec/common/cabac_coder.hpp"
#include "codec/common/rate.hpp"
#include "codec/h264/entropy/cabac_syntax.hpp"

/// From a coded picture to the data of its slices.
namespace fl::h264 {

/// Once every mv is final, finds each inter macroblock's mvds and whether it can be P_Skip. Then it
/// counts the macroblock's tokens, so that many can be written at once, each in its place.
struct CountBins {
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    bool idr;
    const CoeffLevels* coeff_levels;
    Macroblock* mbs;  ///< It writes `mvds` and `skipped`.
    TokenCounts* token_counts;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return args.grid.mb_count(); }

  static FL_CODE void run(const Args& args, int item) {
    const MbPosition at(args.grid, args.slices, item);
    if (!args.mbs[item].is_intra()) derive_mvds(args.mbs, at);
    CabacSyntax<false> syntax(at, args.idr, args.mbs, args.coeff_levels, nullptr);
    FL_NO_UNROLL
    for (int part = 0; part < TokenCounts::parts; ++part)
      args.token_counts[item].ends[part] = static_cast<uint16_t>(syntax.write(part));
  }

 private:
  static FL_CODE void derive_mvds(Macroblock* mbs, const MbPosition& at) {
    Macroblock& mb = mbs[at.index];
    MvCache cache;
    FL_UNROLL
    for (int cell = 0; cell < MvCache::cells; ++cell) cache.fetch(mbs, at, cell);
    mb.skipped = mb.is_bare() && mb.mvs[0] == cache.around().p_skip_mv();
    for (int index = 0; index < partitions_of(mb.type) && !mb.skipped; ++index) {
      const Partition part = partition_of(mb.type, index);
      const Mv mvp = cache.mvp(part);
      for (int q = 0; q < 4; ++q) {
        if (part.covers(q)) mb.mvds[q] = Mv(mb.mvs[q].x() - mvp.x(), mb.mvs[q].y() - mvp.y());
      }
    }
  }
};

/// Writes a slice's data (7.3.4), if the picture has that many slices. It takes the macroblocks in
/// batches, whose tokens stay in shared memory. Its bytes are the only ones that cross the bus.
class WriteSliceData {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    bool idr;
    const RateDecision* decision;
    const Macroblock* mbs;
    const CoeffLevels* coeff_levels;
    const TokenCounts* token_counts;
    SliceData* results;
    uint8_t* bytes;
  };

  static constexpr int threads = cabac_threads;
  static int count(const Args& args) { return args.slices.max_slices; }

  FL_CODE void run(const Args& args, int index) {
    const SliceExtent slice(args.grid, args.slices, index);
    if (slice.empty()) return Block::once([&] { args.results[index] = {}; });
    start_contexts(contexts_, args.idr, qp_of(args.decision->rc_qp));
    coder_.start(args.bytes + slice.offset(), slice.capacity());

    int bins = 1;  // The last end_of_slice_flag is no token.
    int next = slice.first_mb;
    while (next < slice.end_mb) {
      const int mbs = take_batch(args, next, slice.end_mb);
      if (mbs == 0) break;
      const int count = ends_[mbs - 1];
      make_tokens(args, next, mbs);
      contexts_.model_bins(tokens_, count);
      coder_.code(tokens_, count);
      bins += count;
      next += mbs;
      if (args.mbs[next - 1].type != MbType::pcm) continue;
      coder_.finish();
      coder_.append(samples_in_mb, [&](int i) { return args.coeff_levels[next - 1].values[i]; });
      ++bins;
    }
    coder_.finish();
    Block::once([&] {
      args.results[index] = {.first_mb = slice.first_mb,
                             .rc_qp = args.decision->rc_qp,
                             .bytes = coder_.size(),
                             .bins = bins,
                             .overflowed = next < slice.end_mb || coder_.size() > slice.capacity()};
    });
  }

 private:
  using Block = Team<threads>;

  /// Returns how many macroblocks fit, and lays their tokens out in ends_. The limit on a
  /// macroblock's bits makes one fit. I_PCM interrupts the arithmetic code, so it ends its batch.
  FL_CODE int take_batch(const Args& args, int first, int end) {
    const int offered = std::min(end - first, int{threads});
    Block::each(threads, [&](int i) {
      ends_[i] = i < offered ? args.token_counts[first + i].total() : 0;
      if (i == 0) taken_ = offered;
    });
    Block::prefix_sum(ends_);
    Block::each(offered, [&](int i) {
      const bool fits = ends_[i] <= cabac_batch_bins;
      if (!fits || args.mbs[first + i].type == MbType::pcm) atomic_min(taken_, i + fits);
    });
    return taken_;
  }

  /// Neighbouring threads take the same part of different macroblocks, and so stay together.
  FL_CODE void make_tokens(const Args& args, int first, int mbs) {
    Block::each(TokenCounts::parts * mbs, [&](int i) {
      const int part = i / mbs;
      const int member = i % mbs;
      const TokenCounts& counts = args.token_counts[first + member];
      const int start = part > 0 ? counts.ends[part - 1] : 0;
      if (start == counts.ends[part]) return;
      CabacSyntax<true>(MbPosition(args.grid, args.slices, first + member), args.idr, args.mbs,
                        args.coeff_levels, tokens_ + (member > 0 ? ends_[member - 1] : 0) + start)
          .write(part);
    });
  }

  uint16_t tokens_[cabac_batch_bins];  ///< Each is a Token, and then a ModelledBin.
  SliceContexts contexts_;
  CabacCoder coder_;
  std::array<int, threads> ends_;
  int taken_;
};

}  // namespace fl::h264
