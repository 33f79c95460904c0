#pragma once

#include <algorithm>

#include "codec/common/vbv_cap.hpp"

/// Choosing a picture's QP. It runs on the GPU, between motion estimation and the coding, so it
/// sees a scene cut before any bits are spent on it, and needs no round trip to the host.
///
/// Three measures of a picture's size arrive in turn, and each corrects the one before:
/// - the *model*, before the picture is coded. With a bitrate it comes from a *trial*, which codes
///   a sample of the picture. Without one it only sizes the slices, and a formula will do;
/// - the *estimate* that the coding passes add up, at the next picture;
/// - the *actual* size, a fixed number of pictures later, so that no output depends on timing.
namespace fl::codec {

class RateControl {
 public:
  /// `model` holds the picture's modelled bits at each rc_qp, and `trial` those that the trial
  /// found. The VBV cap goes by the trial, as the formula sees no chroma and is far too low for
  /// noise.
  FL_CODE RateControl(const RateInput& input, int mb_count, const int64_t* model,
                      const int64_t* trial, RateState& state)
      : input_(input),
        mb_count_(mb_count),
        model_(model),
        trial_(trial),
        state_(state),
        cap_(input.vbv, input.number == 0, state.vbv_backlog) {}

  /// `estimate_before` is that of the picture before this one.
  FL_CODE RateDecision decide(int64_t estimate_before) {
    input_.number == 0 ? start() : settle(estimate_before);
    const bool key_after_p = input_.key && !state_.was_key;
    const int rc_qp = input_.bitrate == 0 ? constant_qp(offset_of(key_after_p))
                      : key_after_p ? std::max(state_.inter_rc_qp - key_qp_offset, lowest_safe())
                                    : steady_rc_qp();
    if (!key_after_p || input_.number == 0) state_.inter_rc_qp = rc_qp;
    RateDecision decision =
        input_.bitrate > 0 && !input_.key ? with_share(rc_qp) : RateDecision{rc_qp};
    if (input_.capped) {
      decision.rc_qp = cap_.limit(decision.rc_qp, [&](int at) {
        return trial_[at] * decision.share / RateDecision::full_share;
      });
    }
    if (input_.bitrate == 0) {
      decision.noise_qp = constant_qp(noise_offset(input_.key));
    } else if (key_after_p) {  // There is no cascade.
      decision.noise_qp = qp_of(state_.inter_rc_qp);
    }
    state_.was_key = input_.key;
    state_.budget = input_.budget;
    state_.modelled = model_[decision.rc_qp] * decision.share / RateDecision::full_share;
    return decision;
  }

  /// The actual size that a modelled one is likely to become.
  FL_CODE int64_t expected(int64_t modelled) const {
    return modelled * state_.estimate_per_model[input_.key] / 256 * state_.actual_per_estimate /
           256;
  }

 private:
  FL_CODE void start() {
    state_ = {};
    state_.estimate_per_model[0] = state_.estimate_per_model[1] = state_.actual_per_estimate = 256;
  }

  FL_CODE int offset_of(bool key_after_p) const {
    return key_after_p ? -key_qp_offset : input_.key ? 0 : cascade_offset(input_.since_key);
  }

  /// QP 0 is asked for to get the best that there is, so the cascade fades out towards it.
  FL_CODE int constant_qp(int offset) const {
    return clamp(input_.qp + std::min(offset, input_.qp / 4), 0, max_qp);
  }

  /// Moves a ratio towards found / expected. A picture far below its budget is mostly headers, so
  /// it moves the ratio little.
  FL_CODE void learn(int64_t& ratio, int64_t found, int64_t expected) const {
    const int64_t inertia = std::max(expected / 2, input_.budget / 2 + mb_count_);
    ratio = std::clamp<int64_t>((256 * found + ratio * inertia) / (expected + inertia), 64, 1024);
  }

  /// What the cap takes a picture to be until its size is known. The estimate can be a quarter too
  /// low, and what was learned to correct it may be of a calmer scene.
  static FL_CODE int64_t cautious(RateState::Charge charge) {
    return std::max(charge.charged, charge.estimate * 5 / 4);
  }

  /// Takes in the estimate of the picture before, and the actual size of an earlier one.
  FL_CODE void settle(int64_t estimate) {
    if (input_.settled_number >= 0) {
      const RateState::Charge charge = state_.charges[input_.settled_number % max_in_flight];
      state_.debt += input_.settled_bits - charge.charged;
      cap_.correct(input_.settled_bits - cautious(charge));
      learn(state_.actual_per_estimate, input_.settled_bits, charge.estimate);
    }
    learn(state_.estimate_per_model[state_.was_key], estimate, state_.modelled);
    const int64_t charged = estimate * state_.actual_per_estimate / 256;
    state_.charges[(input_.number - 1) % max_in_flight] = {estimate, charged};
    cap_.add_picture(cautious({estimate, charged}));
    // The debt is bounded both ways, so that a very cheap or very costly scene does not disturb the
    // bitrate for long after it has ended.
    state_.debt =
        std::clamp(state_.debt + charged - state_.budget, -input_.bitrate / 16, input_.bitrate / 2);
  }

  /// The most that this picture may take, if any three seconds are to stay within 5% of their
  /// budget.
  FL_CODE int64_t ceiling() const {
    return std::max(input_.budget + input_.bitrate / 20 - state_.debt, input_.budget / 4);
  }

  /// The lowest rc_qp that stays under the ceiling. A P picture must do so both with and without
  /// the learned ratios, which may be of another scene.
  FL_CODE int lowest_safe() const {
    int rc_qp = lowest_within(ceiling());
    while (rc_qp < max_rc_qp && !input_.key && model_[rc_qp] > ceiling()) ++rc_qp;
    return rc_qp;
  }

  FL_CODE int lowest_within(int64_t bits) const {
    int rc_qp = 0;
    while (rc_qp < max_rc_qp && expected(model_[rc_qp]) > bits) ++rc_qp;
    return rc_qp;
  }

  /// The bits to aim for. It pays the debt off in about a quarter of a second, and spends a credit
  /// faster when that is near its bound.
  FL_CODE int64_t target() const {
    const int64_t pictures = std::max<int64_t>(input_.bitrate / 4 / input_.budget, 1);
    const int64_t about_to_lapse = std::max<int64_t>(-state_.debt - input_.bitrate / 32, 0);
    return std::max(input_.budget + (8 * about_to_lapse - state_.debt) / pictures,
                    input_.budget / 4);
  }

  /// On uniform noise, one step of the trial can lie between coding nothing and coding everything.
  /// If the target is far from both sizes, a share of the macroblocks is coded at the lower QP, and
  /// the rest as thriftily as at a higher one.
  FL_CODE RateDecision with_share(int rc_qp) const {
    const int tried = std::max(rc_qp - 1, 0) / trial_qp_step * trial_qp_step;
    if (2 * expected(model_[rc_qp]) > target() || expected(model_[tried]) <= target())
      return {rc_qp};
    const int64_t share = std::min(RateDecision::full_share * target() / expected(model_[tried]),
                                   RateDecision::full_share * ceiling() / model_[tried]);
    return {tried, static_cast<int>(std::max<int64_t>(share, 1)),
            static_cast<uint32_t>(input_.number)};
  }

  /// It moves by at most 2 a picture, unless the ceiling forces it up or a credit lets it fall.
  FL_CODE int steady_rc_qp() const {
    // Taking turns between two QPs meets a budget that lies between them.
    const bool in_credit = state_.debt < -input_.bitrate / 128;
    const int wanted = lowest_within(target()) - in_credit;
    const int fall = in_credit ? max_rc_qp : 2;
    return std::max(clamp(wanted, state_.inter_rc_qp - fall, state_.inter_rc_qp + 2),
                    lowest_safe());
  }

  const RateInput& input_;
  int mb_count_;
  const int64_t* model_;
  const int64_t* trial_;
  RateState& state_;
  VbvCap cap_;
};

}  // namespace fl::codec
