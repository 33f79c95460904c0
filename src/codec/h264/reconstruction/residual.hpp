#pragma once

#include <algorithm>
#include <type_traits>

#include "codec/h264/reconstruction/mb_samples.hpp"
#include "codec/h264/reconstruction/rdoq.hpp"
#include "codec/h264/reconstruction/transform.hpp"
#include "codec/h264/slices.hpp"
#include "compute/atomics.hpp"

/// Transforming, quantising and reconstructing the difference between a macroblock and its
/// prediction.
namespace fl::h264 {

/// One way of coding a macroblock.
struct MbCoding {
  MbSamples recon;
  CoeffLevels levels;
};

/// Which of some blocks have coefficients, and their estimated bits.
struct CodedResidual {
  uint32_t cbf = 0;  ///< As in Macroblock.
  int bits = 0;

  FL_CODE void operator+=(CodedResidual more) {
    cbf |= more.cbf;
    bits += more.bits;
  }
};

/// For a warp. Fill `source` and `prediction`, and then code any part of the macroblock.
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

  /// For Intra_16x16.
  FL_CODE CodedResidual code_luma_with_dc(const Costs& costs, MbCoding& out) {
    return code_with_dc<4>({0, 16, costs.qp, true}, costs, true, out);
  }

  FL_CODE CodedResidual code_chroma(const Costs& costs, bool intra, MbCoding& out) {
    return code_with_dc<2>({16, 8, chroma_qp(costs.qp), true}, costs, intra, out);
  }

 private:
  /// The quantiser's dead zone: it adds so many 64ths of a step and rounds down. Against a half,
  /// that saves more in bits than it adds in error. The more RDOQ does afterwards, the less it
  /// must.
  static constexpr int inter_rounding = 28;
  static constexpr int intra_rounding = 25;
  static constexpr int dc_rounding = 26;
  static constexpr int thrifty_dc_rounding = 8;  ///< No RDOQ drops the DC levels that are apart.
  static constexpr int most_sparse_levels = 12;

  /// A task is one row or one column of one block.
  template <int N>
  struct Blocks {
    int first;
    int count;
    int qp;
    bool dc_apart;  ///< The DC coefficients are left in dc_, for code_with_dc().

    static constexpr int span = N * N / 16;  ///< 4x4 blocks in one.
    FL_CODE int tasks() const { return count * N; }
    FL_CODE int block(int task) const { return first + task / N * span; }
  };

  template <int N>
  using Significant = std::conditional_t<N == 8, uint64_t, uint32_t>;

  /// Of the levels of one block.
  struct alignas(16) Tally {
    uint32_t significant[2];  ///< A bit for each that is not 0.
    KeptLevels kept;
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
      if (task % N == 0) tallies_[task / N] = {};
    });

    const auto has_levels = [&](int task) { return quantise_column(blocks, task, intra, levels); };
    if (Warp::sum(blocks.tasks(), has_levels) == 0) return {};

    CodedResidual coded;
    coded.bits = Warp::sum(blocks.count, [&](int i) {
      Tally& tally = tallies_[i];
      Significant<N> significant = tally.significant[0];
      if constexpr (N == 8) significant |= uint64_t{tally.significant[1]} << 32;
      const int start = 16 * blocks.block(i * N);
      // Intra macroblocks wait for each other, so they spare RDOQ, which is serial, the dense
      // blocks, unless it has much to drop there.
      const bool dense =
          intra && !costs.thrifty && !costs.noisy && count_bits(significant) > most_sparse_levels;
      tally.kept = dense ? KeptLevels{tally.kept.bits + N * one_bit, N * N}
                         : rdoq<N>(significant, costs, &gains_[start], &levels.values[start]);
      return tally.kept.bits;
    });
    coded.cbf = Warp::sum(blocks.tasks(), [&](int task) {
      const KeptLevels kept = tallies_[task / N].kept;
      const int first = task % N * N;
      FL_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i >= kept.end - first) levels.values[16 * blocks.block(task) + first + i] = 0;
      }
      return first == 0 && kept.bits > 0 ? ((1U << blocks.span) - 1) << blocks.block(task) : 0;
    });
    return coded;
  }

  /// Ends the transform. Returns whether the column has a level. The loops have no branch, so that
  /// the work on the coefficients overlaps.
  template <int N>
  FL_CODE bool quantise_column(Blocks<N> blocks, int task, bool intra, CoeffLevels& levels) {
    const QuantLine<N> factors = quant_table<N>().columns[blocks.qp % 6][task % N];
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
    int steps[N];
    int abs_levels[N];
    int any = 0;
    FL_UNROLL
    for (int i = 0; i < N; ++i) {
      steps[i] = in_quantiser_steps(column[i], factors.at[i], blocks.qp, N / 8);
      any |= abs_levels[i] = (steps[i] + (intra ? intra_rounding : inter_rounding)) >> 6;
      (levels.values + 16 * block)[factors.at[i].scan()] =
          static_cast<int16_t>(column[i] < 0 ? -abs_levels[i] : abs_levels[i]);
    }
    if (any == 0) return false;

    Significant<N> significant = 0;
    int bits = 0;
    FL_UNROLL
    for (int i = 0; i < N; ++i) {
      const int scan = factors.at[i].scan();
      const int abs_level = abs_levels[i];
      (gains_ + 16 * block)[scan] =
          static_cast<int16_t>(std::min(abs_level * (2 * steps[i] - 64 * abs_level), 30'000));
      significant |= static_cast<Significant<N>>(std::min(abs_level, 1)) << scan;
      bits += std::min(abs_level, 1) * coeff_bits(abs_level);
    }
    Tally& tally = tallies_[task / N];
    atomic_or(tally.significant[0], static_cast<uint32_t>(significant));
    if constexpr (N == 8) atomic_or(tally.significant[1], static_cast<uint32_t>(significant >> 32));
    if (intra) atomic_add(tally.kept.bits, bits);
    return true;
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
      const QuantLine<N> factors = quant_table<N>().rows[blocks.qp % 6][task % N];
      const int16_t* const levels = &out.levels.values[16 * block];
      int row[N];
      FL_UNROLL
      for (int i = 0; i < N; ++i)
        row[i] = dequantise(levels[factors.at[i].scan()], factors.at[i], blocks.qp, N == 8 ? 2 : 0);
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
        largest = std::max(largest, absolute(column[i]));
        column[i] = prediction.at[y + i][x] + ((column[i] + 32) >> 6);
      }
      FL_UNROLL
      for (int i = 0; i < N; ++i) out.recon.at[y + i][x] = clip_sample(column[i]);
      return largest > 30'000;
    });
    // A decoder's inverse transform may not overflow 16 bits (8.5.12). So many bits rule this
    // coding out.
    if (too_large > 0) coded.bits += max_mb_bits;
  }

  /// The blocks' DC coefficients go through a Hadamard transform of DxD (8.5.10, 8.5.11).
  template <int D>
  FL_CODE CodedResidual code_with_dc(Blocks<4> blocks, const Costs& costs, bool intra,
                                     MbCoding& out) {
    CodedResidual coded = quantise(blocks, costs, intra, out.levels);
    const QuantFactors factors = quant4x4.rows[blocks.qp % 6][0].at[0];
    // Task i stands for place (x, y) of a plane's DC matrix.
    const auto plane_start = [&](int i) { return blocks.first + i / (D * D) * D * D; };
    const auto block_of = [&](int i, int x, int y) {
      return plane_start(i) + block_at(4 * x, 4 * y);
    };
    const auto level_of = [&](int i, int x, int y) -> int16_t& {
      return out.levels.values[16 * (plane_start(i) + (D == 2 ? 2 * y + x : zig_zag_place(x, y)))];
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

    // The bits of Cb are added up in the low 16 bits of the sum, and those of Cr in the high.
    const uint32_t bits = Warp::sum(blocks.count, [&](int i) {
      const int rounding = costs.thrifty ? thrifty_dc_rounding : dc_rounding;
      const int sum = transformed(i, [&](int x, int y) { return dc_[block_of(i, x, y)]; });
      const int abs_level = (in_quantiser_steps(sum, factors, blocks.qp, D / 2) + rounding) >> 6;
      level_of(i, i % D, i / D % D) = static_cast<int16_t>(sum < 0 ? -abs_level : abs_level);
      return abs_level > 0 ? (coeff_bits(abs_level) + one_bit) << 16 * (i / (D * D)) : 0;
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
  int16_t gains_[samples_in_mb];  ///< See rdoq().
  Tally tallies_[16];
};

/// Where the macroblocks of a picture go once their coding is final.
struct CodedMbStore {
  PictureView unfiltered;  ///< The reconstruction, before deblocking.
  CoeffLevels* coeff_levels;
  uint16_t* estimated_bits;

  FL_CODE void commit(const MbPosition& at, const MbSamples& recon, const CoeffLevels& levels,
                      CodedResidual coded) const {
    each_mb_word<mb_words>([&](int i) {
      store_aligned(word_in(unfiltered, at.x, at.y, i), load_aligned(recon.word(i)));
      if (coded.cbf != 0) copy_four(&levels.values[4 * i], &coeff_levels[at.index].values[4 * i]);
      if (i == 0) estimated_bits[at.index] = static_cast<uint16_t>(coded.bits);
    });
  }

  FL_CODE void commit_bare(const MbPosition& at, const MbSamples& prediction) const {
    commit(at, prediction, coeff_levels[at.index], {0, one_bit / 2});
  }
};

}  // namespace fl::h264
