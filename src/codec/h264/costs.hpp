#pragma once

#include <algorithm>
#include <cstdint>

#include "codec/common/mv.hpp"
#include "codec/common/rate.hpp"
#include "codec/h264/namespace.hpp"

/// Rate-distortion optimisation (RDO): estimates of bits, in eighths, and their worth in
/// distortion.
namespace fl::h264 {

/// The standard allows a macroblock 3200 bits (A.3.1). One estimated above this becomes I_PCM.
inline constexpr int max_mb_bits = 2700 * one_bit;

/// The lambdas at one rc_qp. That of the literature, for the SSD (the sum of squared differences),
/// is 0.85 * 2^((QP - 12) / 3). These are lower, because later pictures inherit an error that is
/// left in this one.
struct Costs {
  int qp;
  /// The SATD that one bit is worth, times 16. Beyond QP 51 it rises more slowly than the other
  /// two, as following the motion is the best use of the last few bits.
  int satd_lambda;
  /// The SSD that one bit is worth, times 256.
  int ssd_lambda;
  /// The squared error that an eighth of a bit is worth, in 1/64 of a squared quantiser step,
  /// times 16.
  int rdoq_lambda;
  bool thrifty;  ///< The bitrate makes bits dearer than the QP alone would.
  bool noisy;    ///< See is_noise().

  /// `lambda_qp` is at least `rc_qp`.
  FL_CODE Costs(int rc_qp, int lambda_qp, bool is_thrifty, bool is_noisy)
      : qp(qp_of(rc_qp)),
        satd_lambda(satd_lambda_at((qp + lambda_qp) >> 1)),
        ssd_lambda(satd_lambda_at(lambda_qp) * satd_lambda_at(lambda_qp) * 9 >> 4),
        rdoq_lambda(two_to_the_sixths(2 * (lambda_qp - qp)) * 11 >> 8),
        thrifty(is_thrifty),
        noisy(is_noisy) {}
  FL_CODE explicit Costs(int rc_qp) : Costs(rc_qp, rc_qp, rc_qp > max_qp, false) {}

  /// In the units of the SAD and the SATD.
  FL_CODE int of_bits(int bits) const { return satd_lambda * bits >> 7; }

  /// Intra prediction's estimate, on the scale of an inter mode's cost.
  FL_CODE int intra_cost(int intra_satd) const { return intra_satd + of_bits(12 * one_bit); }

  /// Whether a macroblock's residual seems to be noise near the quantiser's threshold: it is of
  /// about a quarter to three quarters of a step, and the picture before hardly helps to predict
  /// it.
  FL_CODE bool is_noise(int intra_satd, int inter_satd) const {
    const int least = std::min(intra_satd, inter_satd);
    return least > of_bits(340 * one_bit) && least < of_bits(1100 * one_bit) &&
           4 * intra_satd < 7 * inter_satd;
  }

  /// SSD + lambda * bits.
  FL_CODE int64_t rd_cost(int ssd, int bits) const {
    return int64_t{ssd} * 256 * one_bit + int64_t{ssd_lambda} * bits;
  }

  /// Of an rd_cost() that is not negative.
  FL_CODE int in_half_bits(int64_t cost) const {
    static_assert(one_bit == 8);  // Both sides are scaled down, as a long division is slow.
    return static_cast<int>(std::min<int64_t>(cost >> 4, INT32_MAX)) / (ssd_lambda / 4 + 1);
  }

 private:
  static FL_CODE int satd_lambda_at(int rc_qp) { return two_to_the_sixths(rc_qp) * 12 >> 10; }
};

/// The Costs of each macroblock of a picture.
struct PictureCosts {
  const RateDecision* decision;
  const uint8_t* noisy;

  FL_CODE Costs at(int mb_index) const {
    const int lambda_qp = decision->lambda_qp(mb_index);
    const bool is_noisy = noisy[mb_index] != 0;
    return {decision->rc_qp, std::max(lambda_qp, is_noisy ? decision->noise_qp : 0),
            lambda_qp > qp_of(decision->rc_qp), is_noisy};
  }
};

/// For one component.
FL_CODE int mvd_bits(int mvd) {
  const int bits = 2 * log2_of(absolute(mvd) | 1) * one_bit + 3 * one_bit;
  return mvd == 0 ? one_bit / 2 : bits;
}

FL_CODE int mv_bits(Mv mv, Mv mvp) {
  return mvd_bits(mv.x() - mvp.x()) + mvd_bits(mv.y() - mvp.y());
}

/// For a coefficient that is not 0: its significance and last flags, its magnitude and its sign.
FL_CODE int coeff_bits(int abs_level) {
  return 2 * log2_of(2 * abs_level - 1) * one_bit + 4 * one_bit;
}

}  // namespace fl::h264
