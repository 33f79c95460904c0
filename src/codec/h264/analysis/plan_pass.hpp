#pragma once

#include "codec/common/rate_control.hpp"
#include "codec/h264/analysis/global_mv.hpp"
#include "codec/h264/analysis/rate_trial_pass.hpp"
#include "codec/h264/analysis/slicer.hpp"

namespace fl::h264 {

/// Chooses the picture's quantiser, its slices and its common motion.
class Plan {
 public:
  static constexpr int threads = 1024;
  static int count(const Job& /*job*/) { return 1; }

  FL_CODE void run(const Job& job, int /*item*/) {
    Block::each(job.down, [&](int row) { row_bits_[row] = 0; });
    each_span(job, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end && job.number > 0; ++i) bits += job.estimated_bits[i];
      atomic_add(row_bits_[row], bits);
    });
    if (job.tries_levels()) model_from_trial(job);
    if (job.bitrate == 0) model_from_activity(job);
    Block::once([&] {
      int64_t estimate = 0;
      for (int row = 0; row < job.down; ++row) estimate += row_bits_[row];
      follows_p_ = !job.key && !job.rate->was_key;
      RateControl control(job, job.bitrate > 0 ? trial_ : formula_, trial_);
      *job.decision = control.decide(estimate / one_bit);
      level_ = job.decision->level;
      expected_bits_ = control.expected(job.rate->modelled);
    });
    expect_rows(job);
    slicer_.cut(job, row_bits_);
    if (!job.key) common_motion_.find(job);
  }

 private:
  using Block = Team<threads>;

  template <class Task>
  static FL_CODE void each_span(const Job& job, Task task) {
    constexpr int spans = 10;
    Block::each(spans * job.down, [&](int i) {
      const int row = i / spans;
      const auto start = [&](int span) { return row * job.across + span * job.across / spans; };
      task(row, start(i % spans), start(i % spans + 1));
    });
  }

  FL_CODE void model_from_activity(const Job& job) {
    Block::each(activities, [&](int i) { histogram_[i] = 0; });
    Block::each(job.macroblocks(), [&](int i) { atomic_add(histogram_[job.activity[i]], 1); });
    Block::each(coarsest_level + 1, [&](int level) {
      int64_t bits = 0;
      for (int i = 0; i < activities; ++i) bits += int64_t{histogram_[i]} * modelled_bits(i, level);
      formula_[level] = bits / one_bit;
    });
  }

  FL_CODE void model_from_trial(const Job& job) {
    const int samples = TryLevels::samples(job);
    Block::each(tried_levels, [&](int i) { tried_bits_[i] = 0; });
    Block::each(tried_levels * samples,
                [&](int i) { atomic_add(tried_bits_[i / samples], job.trial_bits[i]); });
    Block::each(coarsest_level + 1, [&](int level) {
      const int below = level / levels_per_trial;
      const int part = level % levels_per_trial;
      const int64_t bits = tried_bits_[below] * (levels_per_trial - part) +
                           (part > 0 ? tried_bits_[below + 1] * part : 0);
      trial_[level] = bits * job.macroblocks() / (samples * levels_per_trial * one_bit);
    });
  }

  /// Turns row_bits_ from the estimate of the picture before into what is expected of this one.
  FL_CODE void expect_rows(const Job& job) {
    Block::each(job.down, [&](int row) { modelled_rows_[row] = 0; });
    each_span(job, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end; ++i) bits += modelled_bits(job.activity[i], level_);
      atomic_add(modelled_rows_[row], bits);
    });
    Block::each(job.down, [&](int row) {
      int64_t all_rows = 0;
      for (int i = 0; i < job.down; ++i) all_rows += modelled_rows_[i];
      const auto modelled = static_cast<int>(modelled_rows_[row] * expected_bits_ / all_rows);
      // Where the bits of one P picture went is the best guide to the next.
      row_bits_[row] = std::max(modelled, follows_p_ ? row_bits_[row] / one_bit : 0);
    });
  }

  CommonMotion<threads> common_motion_;
  Slicer<threads> slicer_;
  int histogram_[activities];
  int row_bits_[most_rows];
  int modelled_rows_[most_rows];
  int64_t formula_[coarsest_level + 1];  ///< The picture's bits at each level, by two models.
  int64_t trial_[coarsest_level + 1];
  int64_t expected_bits_;
  int tried_bits_[tried_levels];
  int level_;
  bool follows_p_;
};

}  // namespace fl::h264
