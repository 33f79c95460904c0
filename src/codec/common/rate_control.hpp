#pragma once

#include "codec/common/vbv_cap.hpp"
#include "codec/h264/costs.hpp"

/// Choosing a picture's quantiser. It runs on the GPU, between the search and the coding, so it
/// sees a cut before paying for it, and needs no round trip to the host.
///
/// Three measures of a picture's size arrive in turn, and each corrects the one before: a *model*,
/// now; the coding passes' *estimate*, at the next picture; and the *actual* size, a fixed number
/// of pictures later, so that the output never depends on timing. With a bitrate the model comes
/// from a trial. Without one it only sizes the slices, and a formula will do.
namespace fl::h264 {

/// Bits of a macroblock whose residual is 1/32, 1/16, and so on, of a quantiser step.
FL_TABLE uint16_t bits_by_octave[] = {1,    2,    5,    25,   135,  400, 750,
                                      1120, 1500, 1880, 2260, 2640, 3000};

/// In eighths of a bit.
FL_CODE int modelled_bits(int activity, int rc_qp) {
  const int sixths = clamp(activity - activity_offset - rc_qp + 30, 0, 71);
  return (bits_by_octave[sixths / 6] * (6 - sixths % 6) +
          bits_by_octave[sixths / 6 + 1] * (sixths % 6)) *
         one_bit / 6;
}

class RateControl {
 public:
  /// `model` holds the picture's modelled bits at each level, and `trial` those that the trial
  /// found. A cap goes by the trial, as the formula sees no chroma and is far too low for noise.
  FL_CODE RateControl(const Job& job, const int64_t* model, const int64_t* trial)
      : job_(job), state_(*job.rate), model_(model), trial_(trial), cap_(job) {}

  /// `estimate_before` is that of the picture before this one.
  FL_CODE RateDecision decide(int64_t estimate_before) {
    job_.number == 0 ? start() : settle(estimate_before);
    const bool refresh = job_.key && !state_.was_key;
    const int rc_qp = job_.bitrate == 0 ? std::max(job_.qp - (refresh ? key_qp_offset : 0), 0)
                      : refresh ? std::max(state_.inter_rc_qp - key_qp_offset, lowest_safe())
                                : steady_rc_qp();
    if (!refresh || job_.number == 0) state_.inter_rc_qp = rc_qp;
    RateDecision decision = job_.bitrate > 0 && !job_.key
                                ? across_cliff(rc_qp)
                                : RateDecision{rc_qp, RateDecision::full_share};
    if (job_.capped) {
      decision.rc_qp = cap_.limit(decision.rc_qp, [&](int at) {
        return trial_[at] * decision.share / RateDecision::full_share;
      });
    }
    state_.was_key = job_.key;
    state_.budget = job_.budget;
    state_.modelled = model_[decision.rc_qp] * decision.share / RateDecision::full_share;
    return decision;
  }

  FL_CODE int64_t expected(int64_t modelled) const {
    return modelled * state_.estimate_per_model[job_.key] / 256 * state_.actual_per_estimate / 256;
  }

 private:
  FL_CODE void start() {
    state_ = {};
    state_.estimate_per_model[0] = state_.estimate_per_model[1] = state_.actual_per_estimate = 256;
  }

  /// A picture far below its budget is mostly headers, and teaches little.
  FL_CODE void learn(int64_t& ratio, int64_t found, int64_t expected) const {
    const int64_t inertia = std::max(expected / 2, job_.budget / 2 + job_.mb_count());
    ratio = std::clamp<int64_t>((256 * found + ratio * inertia) / (expected + inertia), 64, 1024);
  }

  /// What the cap takes a picture to be until its size is known. The estimate can be a quarter too
  /// low for CAVLC, and what was learned to correct it may be of a calmer scene.
  static FL_CODE int64_t cautious(RateState::Charge charge) {
    return std::max(charge.charged, charge.estimate * 5 / 4);
  }

  FL_CODE void settle(int64_t estimate) {
    if (job_.settled_number >= 0) {
      const RateState::Charge charge = state_.charges[job_.settled_number % max_in_flight];
      state_.debt += job_.settled_bits - charge.charged;
      cap_.correct(job_.settled_bits - cautious(charge));
      learn(state_.actual_per_estimate, job_.settled_bits, charge.estimate);
    }
    learn(state_.estimate_per_model[state_.was_key], estimate, state_.modelled);
    const int64_t charged = estimate * state_.actual_per_estimate / 256;
    state_.charges[(job_.number - 1) % max_in_flight] = {estimate, charged};
    cap_.add_picture(cautious({estimate, charged}));
    // Neither an easy scene nor an impossible one may be made up for long afterwards.
    state_.debt =
        std::clamp(state_.debt + charged - state_.budget, -job_.bitrate / 16, job_.bitrate / 2);
  }

  /// The most that this picture may take, if any three seconds are to stay within 5% of their
  /// budget.
  FL_CODE int64_t ceiling() const {
    return std::max(job_.budget + job_.bitrate / 20 - state_.debt, job_.budget / 4);
  }

  /// It stays under the ceiling also if the trial is right and what was learned is not.
  FL_CODE int lowest_safe() const {
    int rc_qp = lowest_within(ceiling());
    while (rc_qp < max_rc_qp && !job_.key && model_[rc_qp] > ceiling()) ++rc_qp;
    return rc_qp;
  }

  FL_CODE int lowest_within(int64_t bits) const {
    int rc_qp = 0;
    while (rc_qp < max_rc_qp && expected(model_[rc_qp]) > bits) ++rc_qp;
    return rc_qp;
  }

  /// Pays the debt off in about a quarter of a second, and spends a large credit faster.
  FL_CODE int64_t target() const {
    const int64_t pictures = std::max<int64_t>(job_.bitrate / 4 / job_.budget, 1);
    const int64_t about_to_lapse = std::max<int64_t>(-state_.debt - job_.bitrate / 32, 0);
    return std::max(job_.budget + (8 * about_to_lapse - state_.debt) / pictures, job_.budget / 4);
  }

  /// Even noise has a level at which nothing is coded, next to one at which everything is. If the
  /// target lies far from both, only a share of the macroblocks is coded, at the dearer one.
  FL_CODE RateDecision across_cliff(int rc_qp) const {
    const int tried = std::max(rc_qp - 1, 0) / trial_qp_step * trial_qp_step;
    if (2 * expected(model_[rc_qp]) > target() || expected(model_[tried]) <= target())
      return {rc_qp, RateDecision::full_share};
    const int64_t share = std::min(RateDecision::full_share * target() / expected(model_[tried]),
                                   RateDecision::full_share * ceiling() / model_[tried]);
    return {tried, static_cast<int>(std::max<int64_t>(share, 1))};
  }

  /// It moves in small steps while there is room.
  FL_CODE int steady_rc_qp() const {
    // Taking turns between two levels meets a budget that lies between them.
    const bool in_credit = state_.debt < -job_.bitrate / 128;
    const int wanted = lowest_within(target()) - in_credit;
    const int fall = in_credit ? max_rc_qp : 2;
    return std::max(clamp(wanted, state_.inter_rc_qp - fall, state_.inter_rc_qp + 2),
                    lowest_safe());
  }

  const Job& job_;
  RateState& state_;
  const int64_t* model_;
  const int64_t* trial_;
  VbvCap cap_;
};

}  // namespace fl::h264
