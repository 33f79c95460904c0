#pragma once

#include "codec/h264/job.hpp"
#include "codec/h264/namespace.hpp"

/// How bits are weighed against distortion. Bits are counted in eighths.
namespace fl::h264 {

inline constexpr int one_bit = 8;

/// The standard allows a macroblock 3200 bits (A.3.1). One estimated above this becomes I_PCM.
inline constexpr int most_macroblock_bits = 2700 * one_bit;

/// The estimate is of CABAC. CAVLC needs more room for error.
FL_CODE int macroblock_bit_limit(const Job& job) {
  return job.cabac() ? most_macroblock_bits : most_macroblock_bits * 7 / 8;
}

FL_TABLE uint16_t sixth_powers_of_two[6] = {256, 287, 323, 362, 406, 456};

/// 256 times 2 to the power of `sixths` / 6.
FL_CODE int two_to_the_sixths(int sixths) {
  return sixth_powers_of_two[sixths % 6] << sixths / 6;
}

/// The weights are about those of the literature, 0.85 * 2^((QP - 12) / 3) for a squared error.
struct Costs {
  int qp;
  int lambda;  ///< 16 times the SATD that a bit is worth. Its square does that for squared errors.
  int bit_in_gain;       ///< 16 times what an eighth of a bit is worth in 1/64 of a squared step.
  int large_block_bits;  ///< For coding an 8x8 block at all. CAVLC sends it as four.
  int grid_halves;       ///< See prefers_intra().
  bool beyond_coarsest;

  FL_CODE Costs(const Job& job, int level)
      : qp(qp_of(level)),
        lambda(two_to_the_sixths(level) * 14 >> 10),
        bit_in_gain(two_to_the_sixths(2 * (level - qp)) * 15 >> 8),
        large_block_bits(job.cabac() ? one_bit : 3 * one_bit),
        grid_halves(job.parameters.intra_grid_penalty),
        beyond_coarsest(level > qp) {}

  FL_CODE int of_bits(int bits) const { return lambda * bits >> 7; }

  /// For a macroblock of a P picture. Intra macroblocks wait for each other: a fine grid on which
  /// they must be far better keeps their chains short, and a coarse one without them bounds the
  /// chains even at a cut. They cannot be skipped either, so they are out when bits are that
  /// scarce.
  FL_CODE bool prefers_intra(int x, int y, int intra_satd, int inter_cost) const {
    if (beyond_coarsest || x % 16 == 14 || y % 16 == 14) return false;
    const int cost = intra_satd + of_bits(12 * one_bit);
    return (x % 4 == 2 || y % 4 == 2 ? grid_halves * cost / 2 : cost + cost / 16) < inter_cost;
  }

  /// Bits count for less here: an error that is left in is paid for again by later pictures.
  FL_CODE int64_t of_coding(int squared_error, int bits) const {
    return int64_t{squared_error} * 256 * one_bit + int64_t{lambda} * lambda * bits * 9 / 16;
  }
};

FL_CODE int difference_bits(int difference) {
  return difference == 0 ? one_bit / 2 : (2 * log2_of(absolute(difference)) + 3) * one_bit;
}

FL_CODE int vector_bits(Vector vector, Vector predicted) {
  return difference_bits(vector.x - predicted.x) + difference_bits(vector.y - predicted.y);
}

/// For a non-zero level: that it is there, whether it is the last, its size and its sign.
FL_CODE int level_bits(int size) {
  return size == 1 ? 4 * one_bit : (2 * log2_of(size - 1) + 6) * one_bit;
}

/// The QP whose step is about the size of a residual with this SATD, moved up by activity_offset.
inline constexpr int activity_offset = 12;
inline constexpr int activities = 80;

FL_CODE int activity_of(int macroblock_satd) {
  const int octave = log2_of(macroblock_satd + 64);
  return clamp(6 * (octave - 9) + ((macroblock_satd + 64) * 6 >> octave) + activity_offset, 0,
               activities - 1);
}

}  // namespace fl::h264
