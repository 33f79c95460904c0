#pragma once

#include <algorithm>

#include "codec/common/distortion.hpp"
#include "codec/common/rate.hpp"
#include "codec/hevc/cell.hpp"

/// Rate-distortion optimisation (RDO). A *cost* is bits plus the bits that the distortion is worth,
/// so the costs of all passes can be added and compared.
namespace fl::hevc {

/// Costs and bits are counted in 1/32.
inline constexpr int whole_bit = 32;

constexpr int tenths_of_a_bit(int tenths) {
  return tenths * whole_bit / 10;
}

/// Chroma is a third of the samples and far less of the bits, so its quality is cheap.
inline constexpr int chroma_qp_offset = -3;

/// QpC (Table 8-10).
FL_CODE int chroma_qp(int luma_qp) {
  using AboveThe29th = ImmediateTable<4, 0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8>;
  const int qp_i = luma_qp + chroma_qp_offset;
  return qp_i < 30 ? qp_i : qp_i < 44 ? 29 + AboveThe29th::at(qp_i - 30) : qp_i - 6;
}

/// The worth of distortion at one rc_qp.
class Costs {
 public:
  /// `lambda_qp` is at least `rc_qp`. A `discount` takes a little off the cost of a step.
  FL_CODE Costs(int rc_qp, int lambda_qp, int discount = 0)
      : qp_(qp_of(rc_qp)), lambda_qp_(lambda_qp), step_cost_(step_cost - discount) {}
  FL_CODE explicit Costs(int rc_qp) : Costs(rc_qp, rc_qp) {}

  FL_CODE int qp() const { return qp_; }

  /// The cost of an error of a whole quantiser step in one coefficient.
  FL_CODE int of_a_step() const {
    return step_cost_ * 256 / two_to_the_sixths(std::min(2 * (lambda_qp_ - qp_), int{max_rc_qp}));
  }

  /// Of 64 times a sum of squared differences (SSD) between samples of 8 bits.
  FL_CODE int of_ssd(int64_t ssd) const {
    // A squared step is 0.4 * 2^(QP / 3).
    const int64_t fineness = two_to_the_sixths(max_rc_qp - lambda_qp_);
    return static_cast<int>(ssd * (fineness * fineness * step_cost_ * 5 >> 22) >> 24);
  }

  /// The quantiser step that these lambdas would suit, in 1/256 of a level of 8 bits.
  FL_CODE int step() const { return two_to_the_sixths(lambda_qp_) * 161 >> 8; }

  /// Whether a tree's residual seems to be noise near the quantiser's threshold: it is of about a
  /// quarter to three quarters of a step, and the picture before hardly helps to predict it. Both
  /// are sums of absolute differences (SAD) over `cells` cells.
  FL_CODE bool is_noise(int intra_sad, int inter_sad, int cells) const {
    // The mean of 64 samples, in the units of step(), times 100.
    const int least = 400 * std::min(intra_sad, inter_sad) / cells;
    return least > 20 * step() && least < 64 * step() && 4 * intra_sad < 7 * inter_sad;
  }

 private:
  /// So a bit is worth 0.084 of a squared quantiser step.
  static constexpr int step_cost = 380;

  int qp_;
  int lambda_qp_;
  int step_cost_;
};

/// The Costs of each tree of a picture.
struct PictureCosts {
  const RateDecision* decision;
  TreeMap<const uint8_t> noisy;  ///< See is_noise().

  FL_CODE Costs at(const Grid& grid, Node tree) const {
    const int lambda_qp = decision->lambda_qp(grid.index(tree));
    if (noisy[tree] == 0 || decision->noise_qp <= lambda_qp) return {decision->rc_qp, lambda_qp};
    // At one lambda, the far finer quantiser of a key picture would still keep more grain.
    const int finer = clamp(decision->noise_qp - decision->rc_qp - 4, 0, 2);
    return {decision->rc_qp, decision->noise_qp, 22 * finer * finer};
  }
};

FL_CODE int mvd_bits(Mv mv, Mv mvp) {
  const auto bits = [](int mvd) {
    return mvd == 0 ? tenths_of_a_bit(8) : whole_bit * (3 + 2 * log2_of(absolute(mvd)));
  };
  return bits(mv.x() - mvp.x()) + bits(mv.y() - mvp.y());
}

/// Those of its samples, and so the most that a CU need take.
constexpr int pcm_bits(const Grid& grid, Node cu) {
  return cu.cells() * 96 * grid.depth * whole_bit;
}

}  // namespace fl::hevc
