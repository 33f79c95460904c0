#pragma once

#include "codec/common/distortion.hpp"
#include "codec/h264/costs.hpp"
#include "codec/h264/reconstruction/transform.hpp"

/// Transforming, quantising and reconstructing the difference between a macroblock and its
/// prediction.
namespace fl::h264 {

/// A macroblock's samples: the luma, and below it Cb and Cr side by side.
struct MbSamples {
  alignas(16) uint8_t at[24][16];

  /// Word `i` of 96.
  FL_CODE uint8_t* word(int i) { return &at[i / 4][i % 4 * 4]; }
  FL_CODE const uint8_t* word(int i) const { return &at[i / 4][i % 4 * 4]; }
};

inline constexpr int luma_words = 64;
inline constexpr int mb_words = 96;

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
FL_CODE auto rows_of(const MbSamples& samples, int block) {
  return [corner = &samples.at[block_y(block)][block_x(block)]](int y) {
    return load_aligned(corner + 16 * y);
  };
}

/// Where a tile's word lies in a picture.
FL_CODE uint8_t* word_in(const PlaneView (&planes)[3], int x, int y, int word) {
  if (word < luma_words) return planes[0].at(16 * x + word % 4 * 4, 16 * y + word / 4);
  return planes[1 + word % 4 / 2].at(8 * x + word % 2 * 4, 8 * y + word / 4 - 16);
}

FL_CODE int ssd(const MbSamples& a, const MbSamples& b, int words) {
  return Warp::sum(32, [&](int lane) {
    int sum = 0;
    FL_UNROLL
    for (int first = 0; first < words; first += 32)
      sum += ssd4(load_aligned(a.word(first + lane)), load_aligned(b.word(first + lane)));
    return sum;
  });
}

/// One way of coding a macroblock.
struct MbCoding {
  MbSamples recon;
  CoeffLevels levels;
};

/// What coding some blocks came to.
struct CodedResidual {
  uint32_t cbf = 0;  ///< As in Macroblock.
  int bits = 0;

  FL_CODE void operator+=(CodedResidual more) {
    cbf |= more.cbf;
    bits += more.bits;
  }
};

class ResidualCoder {
 public:
  MbSamples source;
  MbSamples prediction;

  /// Codes `count` luma blocks of NxN, starting with 4x4 block `first`.
  template <int N>
  FL_CODE CodedResidual code_luma(int first, int count, const Costs& costs, bool intra,
                                  MbCoding& out) {
    const Blocks<N> blocks{first, count, costs.qp, false};
    CodedResidual coded = quantise(blocks, costs, intra, out.levels);
    reconstruct(blocks, coded, out);
    return coded;
  }

  FL_CODE CodedResidual code_luma_with_dc(const Costs& costs, MbCoding& out) {
    return code_with_dc<4>({0, 16, costs.qp, true}, costs, true, out);
  }

  FL_CODE CodedResidual code_chroma(const Costs& costs, bool intra, MbCoding& out) {
    return code_with_dc<2>({16, 8, chroma_qp(costs.qp), true}, costs, intra, out);
  }

 private:
  /// A third of a step: rounding down saves more in bits than it adds in error.
  static constexpr int rounding_offset = 22;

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
  FL_CODE CodedResidual quantise(Blocks<N> blocks, const Costs& costs, bool intra,
                                 CoeffLevels& levels) {
    Warp::each(blocks.tasks(), [&](int task) {
      const int x = block_x(blocks.block(task));
      const int y = block_y(blocks.block(task)) + task % N;
      int row[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        row[i] = sample_of(load_aligned(&source.at[y][x + i / 4 * 4]), i % 4) -
                 sample_of(load_aligned(&prediction.at[y][x + i / 4 * 4]), i % 4);
      }
      forward_dct(row);
      FL_UNROLL
      for (int i = 0; i < N; ++i) coefficients_[y][x + i] = row[i];
    });

    const int bits_before_rdoq = Warp::sum(blocks.tasks(), [&](int task) {
      const int block = blocks.block(task);
      int column[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i)
        column[i] = coefficients_[block_y(block) + i][block_x(block) + task % N];
      forward_dct(column);
      if (blocks.dc_apart && task % N == 0) {
        dc_[block] = column[0];
        column[0] = 0;
      }
      uint64_t significant = 0;
      int bits = 0;
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        const QuantFactors factors = quant_factors<N>(blocks.qp, task % N, i);
        const int steps = in_quantiser_steps(column[i], factors, blocks.qp, N / 8);
        const int abs_level = (steps + rounding_offset) >> 6;
        levels.values[16 * block + factors.scan] =
            static_cast<int16_t>(column[i] < 0 ? -abs_level : abs_level);
        if (abs_level == 0) continue;
        gains_[16 * block + factors.scan] =
            static_cast<int16_t>(std::min(abs_level * (2 * steps - 64 * abs_level), 30'000));
        significant |= uint64_t{1} << factors.scan;
        bits += level_bits(abs_level);
      }
      significant_[task] = significant;
      return bits;
    });
    if (bits_before_rdoq == 0) return {};

    // Intra macroblocks wait for each other, so theirs are left as the rounding made them.
    const bool uses_rdoq = !intra || costs.beyond_max_qp;
    CodedResidual coded{0, uses_rdoq ? 0 : bits_before_rdoq};
    coded.bits += Warp::sum(blocks.count, [&](int i) {
      uint64_t significant = 0;
      FL_UNROLL
      for (int column = 0; column < N; ++column) significant |= significant_[i * N + column];
      const int start = 16 * blocks.block(i * N);
      return bits_[i] = uses_rdoq
                            ? rdoq<N>(significant, costs, &gains_[start], &levels.values[start])
                            : (significant != 0) * N * one_bit;
    });
    coded.cbf = Warp::sum(blocks.count, [&](int i) {
      return bits_[i] > 0 ? ((1U << blocks.span) - 1) << blocks.block(i * N) : 0;
    });
    return coded;
  }

  /// Drops the levels that are not worth their bits: lone ones, and the block's tail from wherever
  /// that is best. Returns the bits of the rest.
  template <int N>
  static FL_CODE int rdoq(uint64_t significant, const Costs& costs, const int16_t* gains,
                          int16_t* levels) {
    constexpr int zero_bits = N == 8 ? 3 : 4;
    const int rdoq_lambda = costs.rdoq_lambda;
    int bits = N == 8 ? costs.block8x8_bits : one_bit;
    int gain = 0;
    int previous = -1;
    int best_rd_gain = 0;
    int best_bits = 0;
    uint64_t dropped = significant;
    for (uint64_t rest = significant; rest != 0;) {
      const int at = lowest_bit(rest);
      rest &= rest - 1;
      const int abs_level = absolute(levels[at]);
      const int gap = (rest != 0 ? lowest_bit(rest) : at + 1) - previous;
      if (abs_level == 1 &&
          16 * gains[at] < rdoq_lambda * (2 * one_bit + log2_of(gap) * one_bit / 2)) {
        levels[at] = 0;
        continue;
      }
      bits += level_bits(abs_level) + zero_bits * (at - previous - 1);
      gain += gains[at];
      previous = at;
      if (const int rd_gain = 16 * gain - rdoq_lambda * bits; rd_gain > best_rd_gain) {
        best_rd_gain = rd_gain;
        best_bits = bits;
        dropped = rest;
      }
    }
    for (; dropped != 0; dropped &= dropped - 1) levels[lowest_bit(dropped)] = 0;
    return best_bits;
  }

  template <int N>
  FL_CODE void reconstruct(Blocks<N> blocks, CodedResidual& coded, MbCoding& out) {
    if (coded.cbf == 0) {
      Warp::each(blocks.tasks() * N / 4, [&](int i) {
        const int x = block_x(blocks.first + i / 4);
        const int y = block_y(blocks.first + i / 4) + i % 4;
        store_aligned(&out.recon.at[y][x], load_aligned(&prediction.at[y][x]));
      });
      return;
    }
    Warp::each(blocks.tasks(), [&](int task) {
      const int block = blocks.block(task);
      int row[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        const QuantFactors factors = quant_factors<N>(blocks.qp, i, task % N);
        row[i] = dequantise(out.levels.values[16 * block + factors.scan], factors, blocks.qp,
                            N == 8 ? 2 : 0);
      }
      if (blocks.dc_apart && task % N == 0) row[0] = dc_[block];
      inverse_dct(row);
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
      inverse_dct(column);
      int largest = 0;
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        out.recon.at[y + i][x] = clip_sample(prediction.at[y + i][x] + ((column[i] + 32) >> 6));
        largest = std::max(largest, absolute(column[i]));
      }
      return largest > 30'000;
    });
    // Decoders work in 16 bits, and a stream must stay within them. This rules the coding out.
    if (too_large > 0) coded.bits += max_mb_bits;
  }

  /// The blocks' DC coefficients go through a second transform of DxD (8.5.10, 8.5.11).
  template <int D>
  FL_CODE CodedResidual code_with_dc(Blocks<4> blocks, const Costs& costs, bool intra,
                                     MbCoding& out) {
    CodedResidual coded = quantise(blocks, costs, intra, out.levels);
    const QuantFactors factors = quant_factors<4>(blocks.qp, 0, 0);
    // Task i stands for place (x, y) of a plane's DC matrix.
    const auto plane_start = [&](int i) { return blocks.first + i / (D * D) * D * D; };
    const auto block_of = [&](int i, int x, int y) {
      return plane_start(i) + block_at(4 * x, 4 * y);
    };
    const auto level_of = [&](int i, int x, int y) -> int16_t& {
      return out.levels
          .values[16 * (plane_start(i) + (D == 2 ? 2 * y + x : quant_factors<4>(0, x, y).scan))];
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
      const int abs_level =
          (in_quantiser_steps(sum, factors, blocks.qp, D / 2) + rounding_offset) >> 6;
      level_of(i, i % D, i / D % D) = static_cast<int16_t>(sum < 0 ? -abs_level : abs_level);
      return abs_level > 0 ? (level_bits(abs_level) + one_bit) << 16 * (i / (D * D)) : 0;
    });
    const uint32_t planes = (bits % 65536 > 0) + 2 * (bits / 65536 > 0);
    coded += {planes << (D == 2 ? Macroblock::chroma_dc : Macroblock::luma_dc),
              static_cast<int>(bits % 65536 + bits / 65536)};

    Warp::each(coded.cbf != 0 ? blocks.count : 0, [&](int i) {
      const int sum = transformed(i, [&](int x, int y) { return level_of(i, x, y); });
      dc_[block_of(i, i % D, i / D % D)] = D == 2 ? dequantise(sum, factors, blocks.qp, 0) >> 1
                                                  : dequantise(sum, factors, blocks.qp, 2);
    });
    reconstruct(blocks, coded, out);
    return coded;
  }

  int coefficients_[24][17];  ///< The odd width keeps rows in different banks.
  int dc_[blocks_in_mb];
  int16_t gains_[samples_in_mb];  ///< The error that a level removes, in 1/64 of a squared
                                  ///< step.
  uint64_t significant_[64];
  int bits_[16];
};

/// `task(word)` for the first `Words` of a tile. It is unrolled, so that each round knows its
/// plane.
template <int Words, class Task>
FL_CODE void each_mb_word(Task task) {
  Warp::each(32, [&](int i) {
    FL_UNROLL
    for (int first = 0; first < Words; first += 32) task(first + i);
  });
}

template <int Words = mb_words>
FL_CODE void load_source(const Job& job, int x, int y, MbSamples& samples) {
  each_mb_word<Words>(
      [&](int i) { store_aligned(samples.word(i), load_aligned(word_in(job.source, x, y, i))); });
}

/// Makes a coding final.
FL_CODE void commit(const Job& job, const MbPosition& at, const MbSamples& recon,
                    const CoeffLevels& levels, CodedResidual coded) {
  each_mb_word<mb_words>([&](int i) {
    store_aligned(word_in(job.unfiltered, at.x, at.y, i), load_aligned(recon.word(i)));
    if (coded.cbf != 0) copy_four(&levels.values[4 * i], &job.levels[at.index].values[4 * i]);
    if (i == 0) job.estimated_bits[at.index] = static_cast<uint16_t>(coded.bits);
  });
}

}  // namespace fl::h264
