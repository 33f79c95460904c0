#pragma once

#include "codec/common/distortion.hpp"
#include "codec/h264/costs.hpp"
#include "codec/h264/reconstruction/transform.hpp"

/// Transforming, quantising and reconstructing the difference between a macroblock and its
/// prediction.
namespace fl::h264 {

/// A macroblock's samples: the luma, and below it Cb and Cr side by side.
struct Tile {
  alignas(16) uint8_t at[24][16];

  /// Word `i` of 96.
  FL_CODE uint8_t* word(int i) { return &at[i / 4][i % 4 * 4]; }
  FL_CODE const uint8_t* word(int i) const { return &at[i / 4][i % 4 * 4]; }
};

inline constexpr int luma_words = 64;
inline constexpr int tile_words = 96;

FL_CODE int block_x(int block) {
  return (block & 4) * 2 + (block & 1) * 4;
}

FL_CODE int block_y(int block) {
  return (block & 24) + (block & 2) * 2;
}

FL_CODE int block_at(int x, int y) {
  return (y & 24) + (x & 8) / 2 + (y & 4) / 2 + (x & 4) / 4;
}

/// The rows of one of a tile's 4x4 blocks, for satd().
FL_CODE auto rows_of(const Tile& tile, int block) {
  return [corner = &tile.at[block_y(block)][block_x(block)]](int y) {
    return load_aligned(corner + 16 * y);
  };
}

/// Where a tile's word lies in a picture.
FL_CODE uint8_t* word_in(const Samples (&planes)[3], int x, int y, int word) {
  if (word < luma_words) return planes[0].at(16 * x + word % 4 * 4, 16 * y + word / 4);
  return planes[1 + word % 4 / 2].at(8 * x + word % 2 * 4, 8 * y + word / 4 - 16);
}

FL_CODE int squared_error(const Tile& a, const Tile& b, int words) {
  return Warp::sum(32, [&](int lane) {
    int sum = 0;
    FL_UNROLL
    for (int first = 0; first < words; first += 32)
      sum += ssd4(load_aligned(a.word(first + lane)), load_aligned(b.word(first + lane)));
    return sum;
  });
}

/// One way of coding a macroblock.
struct Coding {
  Tile result;
  Levels levels;
};

/// What coding some blocks came to.
struct Spent {
  uint32_t coded = 0;  ///< As in Macroblock.
  int bits = 0;

  FL_CODE void operator+=(Spent more) {
    coded |= more.coded;
    bits += more.bits;
  }
};

class Residual {
 public:
  Tile source;
  Tile prediction;

  /// Codes `count` luma blocks of NxN, starting with 4x4 block `first`.
  template <int N>
  FL_CODE Spent code_luma(int first, int count, const Costs& costs, bool intra, Coding& out) {
    const Blocks<N> blocks{first, count, costs.qp, false};
    Spent spent = quantise(blocks, costs, intra, out.levels);
    reconstruct(blocks, spent, out);
    return spent;
  }

  FL_CODE Spent code_luma_with_dc(const Costs& costs, Coding& out) {
    return code_with_dc<4>({0, 16, costs.qp, true}, costs, true, out);
  }

  FL_CODE Spent code_chroma(const Costs& costs, bool intra, Coding& out) {
    return code_with_dc<2>({16, 8, chroma_qp(costs.qp), true}, costs, intra, out);
  }

 private:
  /// A third of a step: rounding down saves more in bits than it adds in error.
  static constexpr int rounding = 22;

  /// A task is one row or one column of one block.
  template <int N>
  struct Blocks {
    int first;
    int count;
    int qp;
    bool dc_apart;

    static constexpr int span = N * N / 16;
    FL_CODE int tasks() const { return count * N; }
    FL_CODE int block(int task) const { return first + task / N * span; }
  };

  template <int N>
  FL_CODE Spent quantise(Blocks<N> blocks, const Costs& costs, bool intra, Levels& levels) {
    Warp::each(blocks.tasks(), [&](int task) {
      const int x = block_x(blocks.block(task));
      const int y = block_y(blocks.block(task)) + task % N;
      int row[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        row[i] = sample_of(load_aligned(&source.at[y][x + i / 4 * 4]), i % 4) -
                 sample_of(load_aligned(&prediction.at[y][x + i / 4 * 4]), i % 4);
      }
      forward(row);
      FL_UNROLL
      for (int i = 0; i < N; ++i) coefficients_[y][x + i] = row[i];
    });

    const int plain_bits = Warp::sum(blocks.tasks(), [&](int task) {
      const int block = blocks.block(task);
      int column[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i)
        column[i] = coefficients_[block_y(block) + i][block_x(block) + task % N];
      forward(column);
      if (blocks.dc_apart && task % N == 0) {
        dc_[block] = column[0];
        column[0] = 0;
      }
      uint64_t present = 0;
      int bits = 0;
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        const Factors factors = factors_at<N>(blocks.qp, task % N, i);
        const int steps = in_steps(column[i], factors, blocks.qp, N / 8);
        const int size = (steps + rounding) >> 6;
        levels.values[16 * block + factors.scan] =
            static_cast<int16_t>(column[i] < 0 ? -size : size);
        if (size == 0) continue;
        gains_[16 * block + factors.scan] =
            static_cast<int16_t>(std::min(size * (2 * steps - 64 * size), 30'000));
        present |= uint64_t{1} << factors.scan;
        bits += level_bits(size);
      }
      present_[task] = present;
      return bits;
    });
    if (plain_bits == 0) return {};

    // Intra macroblocks wait for each other, so theirs are left as the rounding made them.
    const bool thinned = !intra || costs.beyond_coarsest;
    Spent spent{0, thinned ? 0 : plain_bits};
    spent.bits += Warp::sum(blocks.count, [&](int i) {
      uint64_t present = 0;
      FL_UNROLL
      for (int column = 0; column < N; ++column) present |= present_[i * N + column];
      const int start = 16 * blocks.block(i * N);
      return bits_[i] = thinned ? thin_out<N>(present, costs, &gains_[start], &levels.values[start])
                                : (present != 0) * N * one_bit;
    });
    spent.coded = Warp::sum(blocks.count, [&](int i) {
      return bits_[i] > 0 ? ((1U << blocks.span) - 1) << blocks.block(i * N) : 0;
    });
    return spent;
  }

  /// Drops the levels that are not worth their bits: lone ones, and the block's tail from wherever
  /// that is best. Returns the bits of the rest.
  template <int N>
  static FL_CODE int thin_out(uint64_t present, const Costs& costs, const int16_t* gains,
                              int16_t* levels) {
    constexpr int zero_bits = N == 8 ? 3 : 4;
    const int bit_in_gain = costs.bit_in_gain;
    int bits = N == 8 ? costs.large_block_bits : one_bit;
    int gain = 0;
    int previous = -1;
    int best_profit = 0;
    int best_bits = 0;
    uint64_t dropped = present;
    for (uint64_t rest = present; rest != 0;) {
      const int at = lowest_bit(rest);
      rest &= rest - 1;
      const int size = absolute(levels[at]);
      const int gap = (rest != 0 ? lowest_bit(rest) : at + 1) - previous;
      if (size == 1 && 16 * gains[at] < bit_in_gain * (2 * one_bit + log2_of(gap) * one_bit / 2)) {
        levels[at] = 0;
        continue;
      }
      bits += level_bits(size) + zero_bits * (at - previous - 1);
      gain += gains[at];
      previous = at;
      if (const int profit = 16 * gain - bit_in_gain * bits; profit > best_profit) {
        best_profit = profit;
        best_bits = bits;
        dropped = rest;
      }
    }
    for (; dropped != 0; dropped &= dropped - 1) levels[lowest_bit(dropped)] = 0;
    return best_bits;
  }

  template <int N>
  FL_CODE void reconstruct(Blocks<N> blocks, Spent& spent, Coding& out) {
    if (spent.coded == 0) {
      Warp::each(blocks.tasks() * N / 4, [&](int i) {
        const int x = block_x(blocks.first + i / 4);
        const int y = block_y(blocks.first + i / 4) + i % 4;
        store_aligned(&out.result.at[y][x], load_aligned(&prediction.at[y][x]));
      });
      return;
    }
    Warp::each(blocks.tasks(), [&](int task) {
      const int block = blocks.block(task);
      int row[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        const Factors factors = factors_at<N>(blocks.qp, i, task % N);
        row[i] = scaled(out.levels.values[16 * block + factors.scan], factors, blocks.qp,
                        N == 8 ? 2 : 0);
      }
      if (blocks.dc_apart && task % N == 0) row[0] = dc_[block];
      inverse(row);
      FL_UNROLL
      for (int i = 0; i < N; ++i)
        coefficients_[block_y(block) + task % N][block_x(block) + i] = row[i];
    });
    const int too_large = Warp::sum(blocks.tasks(), [&](int task) {
      const int x = block_x(blocks.block(task)) + task % N;
      const int y = block_y(blocks.block(task));
      int column[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i) column[i] = coefficients_[y + i][x];
      inverse(column);
      int largest = 0;
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        out.result.at[y + i][x] = clip_sample(prediction.at[y + i][x] + ((column[i] + 32) >> 6));
        largest = std::max(largest, absolute(column[i]));
      }
      return largest > 30'000;
    });
    // Decoders work in 16 bits, and a stream must stay within them. This rules the coding out.
    if (too_large > 0) spent.bits += most_macroblock_bits;
  }

  /// The blocks' DC coefficients go through a second transform of DxD (8.5.10, 8.5.11).
  template <int D>
  FL_CODE Spent code_with_dc(Blocks<4> blocks, const Costs& costs, bool intra, Coding& out) {
    Spent spent = quantise(blocks, costs, intra, out.levels);
    const Factors factors = factors_at<4>(blocks.qp, 0, 0);
    // Task i stands for place (x, y) of a plane's DC matrix.
    const auto plane_start = [&](int i) { return blocks.first + i / (D * D) * D * D; };
    const auto block_of = [&](int i, int x, int y) {
      return plane_start(i) + block_at(4 * x, 4 * y);
    };
    const auto level_of = [&](int i, int x, int y) -> int16_t& {
      return out.levels
          .values[16 * (plane_start(i) + (D == 2 ? 2 * y + x : factors_at<4>(0, x, y).scan))];
    };
    const auto transformed = [&](int i, auto value) {
      int sum = 0;
      FL_UNROLL
      for (int k = 0; k < D * D; ++k) {
        sum += hadamard_sign<D>(i % D, k % D) * hadamard_sign<D>(i / D % D, k / D) *
               value(k % D, k / D);
      }
      return sum;
    };

    // Each plane's bits go in their own half of the sum.
    const uint32_t bits = Warp::sum(blocks.count, [&](int i) {
      const int sum = transformed(i, [&](int x, int y) { return dc_[block_of(i, x, y)]; });
      const int size = (in_steps(sum, factors, blocks.qp, D / 2) + rounding) >> 6;
      level_of(i, i % D, i / D % D) = static_cast<int16_t>(sum < 0 ? -size : size);
      return size > 0 ? (level_bits(size) + one_bit) << 16 * (i / (D * D)) : 0;
    });
    const uint32_t planes = (bits % 65536 > 0) + 2 * (bits / 65536 > 0);
    spent += {planes << (D == 2 ? Macroblock::chroma_dc : Macroblock::luma_dc),
              static_cast<int>(bits % 65536 + bits / 65536)};

    Warp::each(spent.coded != 0 ? blocks.count : 0, [&](int i) {
      const int sum = transformed(i, [&](int x, int y) { return level_of(i, x, y); });
      dc_[block_of(i, i % D, i / D % D)] =
          D == 2 ? scaled(sum, factors, blocks.qp, 0) >> 1 : scaled(sum, factors, blocks.qp, 2);
    });
    reconstruct(blocks, spent, out);
    return spent;
  }

  int coefficients_[24][17];  ///< The odd width keeps rows in different banks.
  int dc_[blocks_in_macroblock];
  int16_t gains_[samples_in_macroblock];  ///< The error that a level removes, in 1/64 of a squared
                                          ///< step.
  uint64_t present_[64];
  int bits_[16];
};

/// `task(word)` for the first `Words` of a tile. It is unrolled, so that each round knows its
/// plane.
template <int Words, class Task>
FL_CODE void each_tile_word(Task task) {
  Warp::each(32, [&](int i) {
    FL_UNROLL
    for (int first = 0; first < Words; first += 32) task(first + i);
  });
}

template <int Words = tile_words>
FL_CODE void load_source(const Job& job, int x, int y, Tile& tile) {
  each_tile_word<Words>(
      [&](int i) { store_aligned(tile.word(i), load_aligned(word_in(job.source, x, y, i))); });
}

/// Makes a coding final.
FL_CODE void commit(const Job& job, const Position& at, const Tile& result, const Levels& levels,
                    Spent spent) {
  each_tile_word<tile_words>([&](int i) {
    store_aligned(word_in(job.unfiltered, at.x, at.y, i), load_aligned(result.word(i)));
    if (spent.coded != 0) copy_four(&levels.values[4 * i], &job.levels[at.index].values[4 * i]);
    if (i == 0) job.estimated_bits[at.index] = static_cast<uint16_t>(spent.bits);
  });
}

}  // namespace fl::h264
