#pragma once

#include <cstdint>

#include "codec/common/mv.hpp"
#include "codec/common/rate.hpp"
#include "codec/h264/namespace.hpp"
#include "codec/h264/parameters.hpp"

/// Rate-distortion optimisation (RDO): estimates of bits, in eighths, and their worth in
/// distortion.
namespace fl::h264 {

/// The standard allows a macroblock 3200 bits (A.3.1). One estimated above this becomes I_PCM.
inline constexpr int max_mb_bits = 2700 * one_bit;

/// The estimate is of CABAC. CAVLC needs more room for error.
FL_CODE int mb_bit_limit(const Parameters& parameters) {
  return parameters.cabac() ? max_mb_bits : max_mb_bits * 7 / 8;
}

FL_TABLE uint16_t sixth_powers_of_two[6] = {256, 287, 323, 362, 406, 456};

/// 256 times 2 to the power of `sixths` / 6.
FL_CODE int two_to_the_sixths(int sixths) {
  return sixth_powers_of_two[sixths % 6] << sixths / 6;
}

/// The lambdas at one rc_qp. They are about those of the literature, which for the SSD (the sum of
/// squared differences) is 0.85 * 2^((QP - 12) / 3).
struct Costs {
  int qp;
  /// The SATD that one bit is worth, times 16. Its square is the lambda for the SSD.
  int lambda;
  /// The squared error that an eighth of a bit is worth, in 1/64 of a squared quantiser step,
  /// times 16.
  int rdoq_lambda;
  int block8x8_bits;  ///< For coding an 8x8 block at all. CAVLC sends it as four blocks.
  int intra_grid_penalty;
  bool beyond_max_qp;

  FL_CODE Costs(const Parameters& parameters, int rc_qp)
      : qp(qp_of(rc_qp)),
        lambda(two_to_the_sixths(rc_qp) * 14 >> 10),
        rdoq_lambda(two_to_the_sixths(2 * (rc_qp - qp)) * 15 >> 8),
        block8x8_bits(parameters.cabac() ? one_bit : 3 * one_bit),
        intra_grid_penalty(parameters.intra_grid_penalty),
        beyond_max_qp(rc_qp > qp) {}

  /// In the units of the SAD and the SATD.
  FL_CODE int of_bits(int bits) const { return lambda * bits >> 7; }

  /// For a macroblock of a P picture. An intra macroblock must wait for its intra neighbours, so
  /// chains of them are kept short. Intra costs more in every fourth row and column, and is
  /// forbidden in every sixteenth, which bounds the chains even at a scene cut. It is also
  /// forbidden beyond QP 51, where bits are too scarce for a macroblock that cannot be skipped.
  FL_CODE bool prefers_intra(int mb_x, int mb_y, int intra_satd, int inter_cost) const {
    if (beyond_max_qp || mb_x % 16 == 14 || mb_y % 16 == 14) return false;
    const int cost = intra_satd + of_bits(12 * one_bit);
    return (mb_x % 4 == 2 || mb_y % 4 == 2 ? intra_grid_penalty * cost / 2 : cost + cost / 16) <
           inter_cost;
  }

  /// SSD + lambda * bits. This lambda is 9/16 of the usual one, because later pictures inherit an
  /// error that is left in this one.
  FL_CODE int64_t rd_cost(int ssd, int bits) const {
    return int64_t{ssd} * 256 * one_bit + int64_t{lambda} * lambda * bits * 9 / 16;
  }
};

/// For one component.
FL_CODE int mvd_bits(int mvd) {
  return mvd == 0 ? one_bit / 2 : (2 * log2_of(absolute(mvd)) + 3) * one_bit;
}

FL_CODE int mv_bits(Mv mv, Mv mvp) {
  return mvd_bits(mv.x - mvp.x) + mvd_bits(mv.y - mvp.y);
}

/// For a coefficient that is not 0: its significance and last flags, its magnitude and its sign.
FL_CODE int coeff_bits(int abs_level) {
  return abs_level == 1 ? 4 * one_bit : (2 * log2_of(abs_level - 1) + 6) * one_bit;
}

}  // namespace fl::h264
