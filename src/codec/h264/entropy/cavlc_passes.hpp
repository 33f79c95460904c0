#pragma once

#include "codec/h264/entropy/cavlc_syntax.hpp"
#include "codec/h264/headers/slice_header.hpp"

/// From a coded picture to its slices, for the fast preset. CAVLC takes more bits than CABAC, but a
/// fraction of the work, and little of that is serial.
namespace fl::h264 {

/// Notes which levels of each block are not zero. Its neighbours' codes depend on how many.
struct MapSignificance {
  static constexpr int threads = 1;
  static int count(const Job& job) { return job.mb_count() * SignificanceMaps::blocks; }

  static FL_CODE void run(const Job& job, int item) {
    const int index = item / SignificanceMaps::blocks;
    const int block = item % SignificanceMaps::blocks;
    const Macroblock& mb = job.blocks[index];
    uint32_t significant = 0;
    if (mb.type == MbType::pcm) {
      significant = 0xffff;
    } else if (mb.cbf >> block & 1) {
      const Scan scan = Scan::of(mb, block);
      FL_UNROLL
      for (int i = 0; i < 16; ++i)
        significant |= i < scan.places && scan.level(job.levels[index], i) != 0 ? 1 << i : 0;
    }
    job.significance[index].of[block] = static_cast<uint16_t>(significant);
  }
};

/// Where WriteCavlcMb leaves a word of a macroblock's bits: in place of its levels.
FL_CODE uint8_t* coded_word(const Job& job, int index, int word) {
  return reinterpret_cast<uint8_t*>(&job.levels[index]) + 4 * word;
}

/// Codes a macroblock's head and its blocks side by side, and joins their bits.
class WriteCavlcMb {
 public:
  static constexpr int threads = 32;
  static int count(const Job& job) { return job.mb_count(); }

  FL_CODE void run(const Job& job, int item) {
    Macroblock& mb = job.blocks[item];
    if (mb.skipped || mb.type == MbType::pcm) return;
    const MbPosition at(job, item);
    each_mb_word<mb_words>([&](int i) {
      if (mb.cbf != 0) copy_four(&job.levels[item].values[4 * i], &levels_.values[4 * i]);
      joined_[i] = joined_[mb_words + i] = 0;
    });
    const int size = Warp::lay_out(
        parts,
        [&](int part) {
          BitString out(words_[part]);
          if (part == 0) {
            write_cavlc_head(job, at, out);
          } else if (is_sent(mb, block_of(part))) {
            write_cavlc_block(job, at, levels_, block_of(part), out);
          }
          return out.finish();
        },
        [&](int part, int start, int bits) {
          FL_NO_UNROLL
          for (int i = 0; 32 * i < bits && start + bits <= most_bits; ++i) {
            const uint64_t moved = uint64_t{words_[part][i]} << (32 - start % 32);
            atomic_or(joined_[start / 32 + i], static_cast<uint32_t>(moved >> 32));
            atomic_or(joined_[start / 32 + i + 1], static_cast<uint32_t>(moved));
          }
        });
    Warp::each((std::min(size, int{most_bits}) + 31) / 32, [&](int i) {
      store_aligned(coded_word(job, item, i), joined_[i]);
      if (i == 0) mb.length = static_cast<uint16_t>(size);
    });
  }

  /// Far more than the limit on a macroblock's estimate lets through.
  static constexpr int most_bits = 8 * max_mb_bytes;

 private:
  static constexpr int parts = 1 + SignificanceMaps::blocks;

  /// After the head come the luma DC, 16 luma blocks, two chroma DCs and eight chroma blocks.
  static FL_CODE int block_of(int part) {
    return part == 1   ? Macroblock::luma_dc
           : part < 18 ? part - 2
           : part < 20 ? Macroblock::chroma_dc + part - 18
                       : part - 4;
  }

  CoeffLevels levels_;
  uint32_t words_[parts][21];  ///< A word for each level, and five for the rest of a block.
  uint32_t joined_[2 * mb_words];
  static_assert(most_bits < 32 * 2 * mb_words && most_bits <= 8 * sizeof(CoeffLevels));
};

/// Strings together the macroblocks of a slice, if the picture has that many (7.3.4).
class WriteCavlcSlice {
 public:
  static constexpr int threads = 32;
  static int count(const Job& job) { return job.max_slices; }

  FL_CODE void run(const Job& job, int index) {
    const SliceExtent slice(job, index);
    if (slice.first >= slice.end) return Warp::once([&] { job.slices[index] = {}; });
    Warp::once([&] { start_slice(job, index, slice, out_); });
    int next = slice.first;  // After the last that was not skipped.
    bool too_long = false;
    for (int first = slice.first; first < slice.end; first += 32) {
      const uint32_t sent = prefetch(job, first, std::min(slice.end - first, 32));
      if (sent == 0) continue;
      too_long = Warp::sum(32, [&](int i) { return lengths_[i] > WriteCavlcMb::most_bits; }) > 0;
      if (too_long) break;
      Warp::once([&] { append(job, first, sent, next); });
      next = first + log2_of(sent) + 1;
    }
    Warp::once([&] {
      if (next < slice.end) out_.ue(slice.end - next);
      out_.flag(true);
      out_.align(false);
      const bool overflowed = too_long || out_.size() > slice.capacity();
      job.slices[index] = {overflowed ? 0 : static_cast<int>(out_.size()), 0, overflowed};
    });
  }

 private:
  /// So many of a macroblock's words are fetched ahead. Most have no more.
  static constexpr int early_words = 15;
  static constexpr int pcm_length = -1;

  /// Returns a bit for each macroblock that is not skipped.
  FL_CODE uint32_t prefetch(const Job& job, int first, int count) {
    return Warp::sum(32, [&](int i) {
      lengths_[i] = 0;
      if (i >= count || job.blocks[first + i].skipped) return 0U;
      const Macroblock& block = job.blocks[first + i];
      const int length = lengths_[i] = block.type == MbType::pcm ? pcm_length : block.length;
      FL_UNROLL
      for (int word = 0; word < early_words; ++word) {
        if (32 * word < length) words_[i][word] = load_aligned(coded_word(job, first + i, word));
      }
      return 1U << i;
    });
  }

  FL_CODE void append(const Job& job, int first, uint32_t sent, int next) {
    NalWriter out = out_;  // In registers.
    for (; sent != 0; sent &= sent - 1) {
      const int i = log2_of(sent & -sent);
      if (!job.key) out.ue(first + i - next);  // mb_skip_run
      next = first + i + 1;
      if (lengths_[i] == pcm_length) {
        out.ue(job.key ? 25 : 30);
        out.align(false);
        FL_NO_UNROLL
        for (const int16_t sample : job.levels[first + i].values) out.byte(sample);
      }
      FL_NO_UNROLL
      for (int word = 0, left = lengths_[i]; left > 0; ++word, left -= 32) {
        const uint32_t bits =
            word < early_words ? words_[i][word] : load_aligned(coded_word(job, first + i, word));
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
