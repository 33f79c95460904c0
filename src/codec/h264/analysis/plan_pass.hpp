#pragma once

#include "codec/common/rate_control.hpp"
#include "codec/h264/analysis/global_mv.hpp"
#include "codec/h264/analysis/rate_trial_pass.hpp"
#include "codec/h264/analysis/slicer.hpp"

namespace fl::h264 {

/// Chooses the picture's quantiser, its slices and its common motion.
class PlanPicture {
 public:
  static constexpr int threads = 1024;
  static int count(const Job& /*job*/) { return 1; }

  FL_CODE void run(const Job& job, int /*item*/) {
    Block::each(job.mb_height, [&](int row) { row_bits_[row] = 0; });
    each_span(job, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end && job.number > 0; ++i) bits += job.estimated_bits[i];
      atomic_add(row_bits_[row], bits);
    });
    if (job.needs_trial()) model_from_trial(job);
    if (job.bitrate == 0) model_from_activity(job);
    Block::once([&] {
      int64_t estimate = 0;
      for (int row = 0; row < job.mb_height; ++row) estimate += row_bits_[row];
      follows_p_ = !job.key && !job.rate->was_key;
      RateControl control(job, job.bitrate > 0 ? trial_ : formula_, trial_);
      *job.decision = control.decide(estimate / one_bit);
      rc_qp_ = job.decision->rc_qp;
      expected_bits_ = control.expected(job.rate->modelled);
    });
    expect_rows(job);
    slicer_.cut(job, row_bits_);
    if (!job.key) global_mv_.find(job);
  }

 private:
  using Block = Team<threads>;

  template <class Task>
  static FL_CODE void each_span(const Job& job, Task task) {
    constexpr int spans = 10;
    Block::each(spans * job.mb_height, [&](int i) {
      const int row = i / spans;
      const auto start = [&](int span) { return row * job.mb_width + span * job.mb_width / spans; };
      task(row, start(i % spans), start(i % spans + 1));
    });
  }

  FL_CODE void model_from_activity(const Job& job) {
    Block::each(activities, [&](int i) { histogram_[i] = 0; });
    Block::each(job.mb_count(), [&](int i) { atomic_add(histogram_[job.activity[i]], 1); });
    Block::each(max_rc_qp + 1, [&](int rc_qp) {
      int64_t bits = 0;
      for (int i = 0; i < activities; ++i) bits += int64_t{histogram_[i]} * modelled_bits(i, rc_qp);
      formula_[rc_qp] = bits / one_bit;
    });
  }

  FL_CODE void model_from_trial(const Job& job) {
    const int samples = TryQps::samples(job);
    Block::each(trial_qps, [&](int i) { tried_bits_[i] = 0; });
    Block::each(trial_qps * samples,
                [&](int i) { atomic_add(tried_bits_[i / samples], job.trial_bits[i]); });
    Block::each(max_rc_qp + 1, [&](int rc_qp) {
      const int below = rc_qp / trial_qp_step;
      const int part = rc_qp % trial_qp_step;
      const int64_t bits = tried_bits_[below] * (trial_qp_step - part) +
                           (part > 0 ? tried_bits_[below + 1] * part : 0);
      trial_[rc_qp] = bits * job.mb_count() / (samples * trial_qp_step * one_bit);
    });
  }

  /// Turns row_bits_ from the estimate of the picture before into what is expected of this one.
  FL_CODE void expect_rows(const Job& job) {
    Block::each(job.mb_height, [&](int row) { modelled_rows_[row] = 0; });
    each_span(job, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end; ++i) bits += modelled_bits(job.activity[i], rc_qp_);
      atomic_add(modelled_rows_[row], bits);
    });
    Block::each(job.mb_height, [&](int row) {
      int64_t all_rows = 0;
      for (int i = 0; i < job.mb_height; ++i) all_rows += modelled_rows_[i];
      const auto modelled = static_cast<int>(modelled_rows_[row] * expected_bits_ / all_rows);
      // Where the bits of one P picture went is the best guide to the next.
      row_bits_[row] = std::max(modelled, follows_p_ ? row_bits_[row] / one_bit : 0);
    });
  }

  GlobalMv<threads> global_mv_;
  Slicer<threads> slicer_;
  int histogram_[activities];
  int row_bits_[max_mb_height];
  int modelled_rows_[max_mb_height];
  int64_t formula_[max_rc_qp + 1];  ///< The picture's bits at each level, by two models.
  int64_t trial_[max_rc_qp + 1];
  int64_t expected_bits_;
  int tried_bits_[trial_qps];
  int rc_qp_;
  bool follows_p_;
};

}  // namespace fl::h264
