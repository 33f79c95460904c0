#pragma once

#include "codec/h264/job.hpp"
#include "codec/h264/namespace.hpp"

/// How bits are weighed against distortion. Bits are counted in eighths.
namespace fl::h264 {

inline constexpr int one_bit = 8;

/// The standard allows a macroblock 3200 bits (A.3.1). One estimated above this becomes I_PCM.
inline constexpr int max_mb_bits = 2700 * one_bit;

/// The estimate is of CABAC. CAVLC needs more room for error.
FL_CODE int mb_bit_limit(const Job& job) {
  return job.cabac() ? max_mb_bits : max_mb_bits * 7 / 8;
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
  int rdoq_lambda;         ///< 16 times what an eighth of a bit is worth in 1/64 of a squared step.
  int block8x8_bits;       ///< For coding an 8x8 block at all. CAVLC sends it as four.
  int intra_grid_penalty;  ///< See prefers_intra().
  bool beyond_max_qp;

  FL_CODE Costs(const Job& job, int rc_qp)
      : qp(qp_of(rc_qp)),
        lambda(two_to_the_sixths(rc_qp) * 14 >> 10),
        rdoq_lambda(two_to_the_sixths(2 * (rc_qp - qp)) * 15 >> 8),
        block8x8_bits(job.cabac() ? one_bit : 3 * one_bit),
        intra_grid_penalty(job.parameters.intra_grid_penalty),
        beyond_max_qp(rc_qp > qp) {}

  FL_CODE int of_bits(int bits) const { return lambda * bits >> 7; }

  /// For a macroblock of a P picture. Intra macroblocks wait for each other: a fine grid on which
  /// they must be far better keeps their chains short, and a coarse one without them bounds the
  /// chains even at a cut. They cannot be skipped either, so they are out when bits are that
  /// scarce.
  FL_CODE bool prefers_intra(int x, int y, int intra_satd, int inter_cost) const {
    if (beyond_max_qp || x % 16 == 14 || y % 16 == 14) return false;
    const int cost = intra_satd + of_bits(12 * one_bit);
    return (x % 4 == 2 || y % 4 == 2 ? intra_grid_penalty * cost / 2 : cost + cost / 16) <
           inter_cost;
  }

  /// Bits count for less here: an error that is left in is paid for again by later pictures.
  FL_CODE int64_t rd_cost(int ssd, int bits) const {
    return int64_t{ssd} * 256 * one_bit + int64_t{lambda} * lambda * bits * 9 / 16;
  }
};

FL_CODE int mvd_bits(int mvd) {
  return mvd == 0 ? one_bit / 2 : (2 * log2_of(absolute(mvd)) + 3) * one_bit;
}

FL_CODE int mv_bits(Mv mv, Mv mvp) {
  return mvd_bits(mv.x - mvp.x) + mvd_bits(mv.y - mvp.y);
}

/// For a non-zero level: that it is there, whether it is the last, its size and its sign.
FL_CODE int level_bits(int abs_level) {
  return abs_level == 1 ? 4 * one_bit : (2 * log2_of(abs_level - 1) + 6) * one_bit;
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
