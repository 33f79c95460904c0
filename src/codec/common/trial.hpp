#pragma once

#include <algorithm>

#include "codec/common/rate.hpp"

/// Rate control's trial codes a sample of the macroblocks at every third rc_qp, and keeps only the
/// number of bits. No formula would do, as within a few QPs noise goes from costing nothing to many
/// times the budget.
namespace fl::codec {

/// Without a bitrate the trial serves only the VBV cap, which never lowers the QP.
FL_CODE bool is_tried(const RateInput& rate, int rc_qp) {
  const int offset = rate.key ? -key_qp_offset : std::min(cascade_offset(rate.since_key), 0);
  return rate.bitrate > 0 || rc_qp + trial_qp_step > rate.qp + offset;
}

/// One macroblock from each equal stretch of the picture. A prime makes it another in each picture.
FL_CODE int trial_mb(const RateInput& rate, int mb_count, int sample) {
  const int samples = rate.trial_mbs(mb_count);
  const int first = sample * mb_count / samples;
  const int stretch = (sample + 1) * mb_count / samples - first;
  return first + static_cast<int>((rate.number + sample) * 7919 % stretch);
}

/// The picture's bits at each rc_qp, for a block of threads.
template <int Threads>
class TrialModel {
 public:
  /// Scales the sample up to the picture, and interpolates between the QPs that were tried.
  /// `trial_bits` has, for each of those, the eighths of a bit of each macroblock of the sample.
  FL_CODE void scale_up(const int* trial_bits, const RateInput& rate, int mb_count) {
    using Block = Team<Threads>;
    const int samples = rate.trial_mbs(mb_count);
    Block::each(trial_qps, [&](int i) { tried_[i] = 0; });
    Block::each(trial_qps * samples,
                [&](int i) { atomic_add(tried_[i / samples], trial_bits[i]); });
    Block::each(max_rc_qp + 1, [&](int rc_qp) {
      const int below = rc_qp / trial_qp_step;
      const int part = rc_qp % trial_qp_step;
      const int64_t bits =
          tried_[below] * (trial_qp_step - part) + (part > 0 ? tried_[below + 1] * part : 0);
      bits_[rc_qp] = bits * mb_count / (samples * trial_qp_step * one_bit);
    });
  }

  /// For a picture that had no trial.
  FL_CODE void clear() {
    Team<Threads>::each(max_rc_qp + 1, [&](int rc_qp) { bits_[rc_qp] = 0; });
  }

  FL_CODE const int64_t* bits() const { return bits_; }

 private:
  int tried_[trial_qps];
  int64_t bits_[max_rc_qp + 1];
};

}  // namespace fl::codec
