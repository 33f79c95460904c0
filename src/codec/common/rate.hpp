#pragma once

#include <algorithm>
#include <cstdint>

#include "compute/portable.hpp"

#include "codec/common/namespace.hpp"
#include "codec/vbv.hpp"

/// The values that rate control takes, keeps and gives.
namespace fl::codec {

/// Estimates of bits are counted in eighths.
inline constexpr int one_bit = 8;

/// Rate control works on a scale, rc_qp, that is the QP up to 51 and then goes on. Beyond 51 the
/// quantiser stays and only lambda grows, so RDOQ and the skip decision drop ever more
/// coefficients.
inline constexpr int max_qp = 51;
inline constexpr int max_rc_qp = 69;

constexpr int qp_of(int rc_qp) {
  return rc_qp < max_qp ? rc_qp : max_qp;
}

struct SixthPowersOfTwo {
  int at[max_rc_qp + 1];

  constexpr SixthPowersOfTwo() : at{256, 287, 323, 362, 406, 456} {
    for (int i = 6; i <= max_rc_qp; ++i) at[i] = 2 * at[i - 6];
  }
};

FL_TABLE SixthPowersOfTwo sixth_powers_of_two;

/// 256 times 2 to the power of `sixths` / 6, up to max_rc_qp.
FL_CODE int two_to_the_sixths(int sixths) {
  return sixth_powers_of_two.at[sixths];
}

/// All later pictures are predicted from a key picture, so its QP is lower by this much.
inline constexpr int key_qp_offset = 5;

/// The QP cascade: what a P picture adds to a constant QP. Every fourth is better than the rest.
/// They inherit its detail, and spend no bits on noise that the next picture would not use. A
/// deeper cascade would be smaller still, but the quality of what moves would swing more.
FL_CODE int cascade_offset(int since_key) {
  return since_key % 8 == 0 ? -1 : since_key % 4 == 0 ? 0 : since_key % 2 == 0 ? 2 : 3;
}

/// Noise near the quantiser's threshold would be coded by the better pictures alone, and the grain
/// would pulse. So all pictures judge it by the lambdas of the cascade's coarsest QP. A key picture
/// inherits no grain, and may code a little more.
constexpr int noise_offset(bool key) {
  return key ? 1 : 3;
}

/// The trial measures the picture's size at every third rc_qp, from 0 to max_rc_qp.
inline constexpr int trial_qp_step = 3;
inline constexpr int trial_qps = max_rc_qp / trial_qp_step + 1;
inline constexpr int max_trial_mbs = 256;

/// A picture's actual size must reach rate control fewer than this many pictures later.
inline constexpr int max_in_flight = 8;

/// What the host tells rate control about one picture.
struct RateInput {
  int64_t number;  ///< In the stream, from 0.
  bool key;
  int since_key;  ///< The pictures since the last key picture.
  bool capped;    ///< Whether the stream has to be held to `vbv`.
  int qp;         ///< Used if there is no bitrate.
  int64_t bitrate;
  int64_t budget;          ///< The bits for one picture at that bitrate.
  int64_t settled_number;  ///< An earlier picture whose actual size is known, or below 0.
  int64_t settled_bits;
  Vbv vbv;

  constexpr bool needs_trial() const { return bitrate > 0 || capped; }

  /// How many macroblocks the trial codes at each rc_qp. The VBV cap alone needs only a rough size.
  constexpr int trial_mbs(int mb_count) const {
    return std::min(mb_count, bitrate > 0 ? int{max_trial_mbs} : max_trial_mbs / 4);
  }
};

/// What rate control decides for one picture.
struct RateDecision {
  static constexpr int full_share = 256;
  /// How much dearer bits are, in steps of rc_qp, to the macroblocks outside the share.
  static constexpr int thrift = 4 * trial_qp_step;

  int rc_qp;
  int share = full_share;  ///< Of the macroblocks that are coded as usual, in 1/256.
  uint32_t turn = 0;       ///< It moves the share on from picture to picture.
  int noise_qp = 0;        ///< Noise is coded with at least its lambdas: see noise_offset().

  /// The rc_qp whose lambdas a macroblock takes. Odd multipliers spread the share evenly.
  constexpr int lambda_qp(int mb_index) const {
    const bool in_share = static_cast<int>((mb_index + turn * 53) * 157 % full_share) < share;
    return in_share ? rc_qp : std::min(rc_qp + thrift, int{max_rc_qp});
  }
};

/// What rate control carries from picture to picture, in device memory. Ratios are in 1/256.
struct RateState {
  /// A picture whose actual size is not known yet.
  struct Charge {
    int64_t estimate;
    int64_t charged;  ///< The corrected estimate, which went into the debt.
  };

  int inter_rc_qp;  ///< Of the last picture that did not get key_qp_offset.
  bool was_key;     ///< This and the next two are of the picture before.
  int64_t budget;
  int64_t modelled;

  int64_t vbv_backlog;            ///< The bits in the VBV's leaky bucket.
  int64_t debt;                   ///< The bits spent beyond the budget. Below 0 it is a credit.
  int64_t estimate_per_model[2];  ///< For P and for key pictures.
  int64_t actual_per_estimate;
  Charge charges[max_in_flight];
};

}  // namespace fl::codec
