#pragma once

#include <algorithm>

#include "codec/h264/entropy/cavlc_syntax.hpp"
#include "codec/h264/headers/slice_header.hpp"
#include "codec/h264/reconstruction/mb_samples.hpp"

/// From a coded picture to its slices, with CAVLC. It takes more bits than CABAC, but a
/// fraction of the work, and little of that is serial.
namespace fl::h264 {

/// Notes which coefficients of each block are not 0. Its neighbours' codes depend on how many.
struct MapSignificance {
  struct Args {
    MbGrid grid;
    const Macroblock* mbs;
    const CoeffLevels* coeff_levels;
    SignificanceMaps* significance;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return args.grid.mb_count() * SignificanceMaps::blocks; }

  static FL_CODE void run(const Args& args, int item) {
    const int index = item / SignificanceMaps::blocks;
    const int block = item % SignificanceMaps::blocks;
    const Macroblock& mb = args.mbs[index];
    uint32_t significant = 0;
    if (mb.type == MbType::pcm) {
      significant = 0xffff;  // Its total_coeff counts as 16.
    } else if (mb.cbf >> block & 1) {
      const Scan scan = Scan::of(mb, block);
      FL_UNROLL
      for (int i = 0; i < 16; ++i)
        significant |=
            i < scan.max_num_coeff && scan.level(args.coeff_levels[index], i) != 0 ? 1 << i : 0;
    }
    args.significance[index].of[block] = static_cast<uint16_t>(significant);
  }
};

/// WriteCavlcMb leaves a macroblock's bits in the memory of its coefficients. This is one word of
/// them.
FL_CODE const uint8_t* coded_word(const CoeffLevels& levels, int word) {
  return reinterpret_cast<const uint8_t*>(&levels) + 4 * word;
}

/// Codes a macroblock's header and all its blocks in parallel, and joins their bits.
class WriteCavlcMb {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    bool idr;
    const SignificanceMaps* significance;
    Macroblock* mbs;            ///< It writes `coded_length`.
    CoeffLevels* coeff_levels;  ///< It reads them, and then overwrites them: see coded_word().
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.mb_count(); }

  FL_CODE void run(const Args& args, int item) {
    Macroblock& mb = args.mbs[item];
    if (mb.skipped || mb.type == MbType::pcm) return;
    const MbPosition at(args.grid, args.slices, item);
    each_mb_word<mb_words>([&](int i) {
      if (mb.cbf != 0) copy_four(&args.coeff_levels[item].values[4 * i], &levels_.values[4 * i]);
      joined_[i] = joined_[mb_words + i] = 0;
    });
    const int size = Warp::lay_out(
        parts,
        [&](int part) {
          BitString out(words_[part]);
          if (part == 0) {
            write_cavlc_mb_header(at, args.idr, args.mbs, out);
          } else if (is_sent(mb, block_of(part))) {
            write_cavlc_block(at, mb, levels_, args.significance, block_of(part), out);
          }
          return out.finish();
        },
        [&](int part, int start, int bits) {
          FL_NO_UNROLL
          for (int i = 0; 32 * i < bits && start + bits <= max_bits; ++i) {
            const uint64_t moved = uint64_t{words_[part][i]} << (32 - start % 32);
            atomic_or(joined_[start / 32 + i], static_cast<uint32_t>(moved >> 32));
            atomic_or(joined_[start / 32 + i + 1], static_cast<uint32_t>(moved));
          }
        });
    Warp::each((std::min(size, int{max_bits}) + 31) / 32, [&](int i) {
      store_aligned(reinterpret_cast<uint8_t*>(&args.coeff_levels[item]) + 4 * i, joined_[i]);
      if (i == 0) mb.coded_length = static_cast<uint16_t>(size);
    });
  }

  /// Far more than the limit on a macroblock's estimate lets through.
  static constexpr int max_bits = 8 * max_mb_bytes;

 private:
  static constexpr int parts = 1 + SignificanceMaps::blocks;

  /// After the header come the luma DC, 16 luma blocks, two chroma DCs and eight chroma blocks.
  static FL_CODE int block_of(int part) {
    return part == 1   ? Macroblock::luma_dc
           : part < 18 ? part - 2
           : part < 20 ? Macroblock::chroma_dc + part - 18
                       : part - 4;
  }

  CoeffLevels levels_;
  uint32_t words_[parts][21];  ///< A word for each coefficient, and five for the rest.
  uint32_t joined_[2 * mb_words];
  static_assert(max_bits < 32 * 2 * mb_words && max_bits <= 8 * sizeof(CoeffLevels));
};

/// Strings together the macroblocks of a slice, if the picture has that many (7.3.4).
class WriteCavlcSlice {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    SliceHeader header;
    const RateDecision* decision;
    const Macroblock* mbs;
    const CoeffLevels* coeff_levels;  ///< As WriteCavlcMb left them.
    uint8_t* slice_bytes;
    SliceResult* slice_results;
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.slices.max_slices; }

  FL_CODE void run(const Args& args, int index) {
    const SliceExtent slice(args.grid, args.slices, index);
    if (slice.empty()) return Warp::once([&] { args.slice_results[index] = {}; });
    Warp::once([&] {
      start_slice(args.header, slice, qp_of(args.decision->rc_qp), args.slice_bytes, out_);
    });
    int next = slice.first_mb;  // The macroblock after the last that was not skipped.
    bool too_long = false;
    for (int first = slice.first_mb; first < slice.end_mb; first += 32) {
      const uint32_t sent = prefetch(args, first, std::min(slice.end_mb - first, 32));
      if (sent == 0) continue;
      too_long = Warp::sum(32, [&](int i) { return lengths_[i] > WriteCavlcMb::max_bits; }) > 0;
      if (too_long) break;
      Warp::once([&] { append(args, first, sent, next); });
      next = first + log2_of(sent) + 1;
    }
    Warp::once([&] {
      if (next < slice.end_mb) out_.long_ue(slice.end_mb - next);  // mb_skip_run
      out_.rbsp_trailing_bits();
      const bool overflowed = too_long || out_.size() > slice.capacity();
      args.slice_results[index] = {overflowed ? 0 : static_cast<int>(out_.size()), 0, overflowed};
    });
  }

 private:
  /// So many of a macroblock's words are fetched ahead. Most have no more.
  static constexpr int early_words = 15;
  static constexpr int pcm_length = -1;  ///< Marks I_PCM in lengths_.

  /// Loads up to 32 macroblocks into shared memory, and returns a bit for each that is not skipped.
  FL_CODE uint32_t prefetch(const Args& args, int first, int count) {
    return Warp::sum(32, [&](int i) {
      lengths_[i] = 0;
      if (i >= count || args.mbs[first + i].skipped) return 0U;
      const Macroblock& mb = args.mbs[first + i];
      const int length = lengths_[i] = mb.type == MbType::pcm ? pcm_length : mb.coded_length;
      FL_UNROLL
      for (int word = 0; word < early_words; ++word) {
        if (32 * word < length)
          words_[i][word] = load_aligned(coded_word(args.coeff_levels[first + i], word));
      }
      return 1U << i;
    });
  }

  FL_CODE void append(const Args& args, int first, uint32_t sent, int next) {
    NalWriter out = out_;  // A copy, which stays in registers.
    for (; sent != 0; sent &= sent - 1) {
      const int i = log2_of(sent & -sent);
      if (!args.header.idr) out.long_ue(first + i - next);  // mb_skip_run
      next = first + i + 1;
      if (lengths_[i] == pcm_length) {
        out.ue(first_intra_mb_type(args.header.idr) + mb_type_i_pcm);
        out.align(false);  // pcm_alignment_zero_bit
        FL_NO_UNROLL
        for (const int16_t sample : args.coeff_levels[first + i].values) out.byte(sample);
      }
      FL_NO_UNROLL
      for (int word = 0, left = lengths_[i]; left > 0; ++word, left -= 32) {
        const uint32_t bits = word < early_words
                                  ? words_[i][word]
                                  : load_aligned(coded_word(args.coeff_levels[first + i], word));
        out.bits(std::min(left, 32), bits >> (32 - std::min(left, 32)));
      }
    }
    out_ = out;
  }

  NalWriter out_;
  int lengths_[32];
  uint32_t words_[32][early_words];
};

}  // namespace fl::h264
