#pragma once

#include <algorithm>

#include "codec/common/rate_control.hpp"
#include "codec/common/trial.hpp"
#include "codec/h264/analysis/bit_model.hpp"
#include "codec/h264/analysis/global_mv.hpp"
#include "codec/h264/analysis/slicer.hpp"

namespace fl::h264 {

/// Makes the decisions for the whole picture: its QP, its slices and its global mv.
class PlanPicture {
 public:
  struct Args {
    MbGrid grid;
    RateInput rate;
    int quick_slice_bits;
    const Macroblock* mbs;
    const uint8_t* activity;
    const int* trial_bits;
    const uint16_t* estimated_bits;  ///< Of each macroblock of the picture before.
    RateState* rate_state;
    RateDecision* decision;
    SliceMap slices;
    Mv* global_mv;
  };

  static constexpr int threads = 1024;
  static int count(const Args& /*args*/) { return 2; }

  FL_CODE void run(const Args& args, int item) {
    if (item == 0) plan(args);
    if (item == 1 && !args.rate.key) global_mv_.find(args.grid, args.mbs, *args.global_mv);
  }

 private:
  using Block = Team<threads>;

  FL_CODE void plan(const Args& args) {
    const MbGrid& grid = args.grid;
    const RateInput& rate = args.rate;
    Block::each(grid.mb_height, [&](int row) { row_bits_[row] = 0; });
    each_span(grid, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end && rate.number > 0; ++i) bits += args.estimated_bits[i];
      atomic_add(row_bits_[row], bits);
    });
    if (rate.needs_trial()) trial_.scale_up(args.trial_bits, rate, grid.mb_count());
    if (rate.bitrate == 0) model_from_activity(grid, args.activity);
    Block::once([&] {
      int64_t estimate = 0;
      for (int row = 0; row < grid.mb_height; ++row) estimate += row_bits_[row];
      state_ = *args.rate_state;
      follows_p_ = !rate.key && !state_.was_key;
      RateControl control(rate, grid.mb_count(), rate.bitrate > 0 ? trial_.bits() : formula_,
                          trial_.bits(), state_);
      const RateDecision decision = control.decide(estimate / one_bit);
      rc_qp_ = decision.rc_qp;
      expected_bits_ = control.expected(state_.modelled);
      *args.decision = decision;
      *args.rate_state = state_;
    });
    expect_rows(grid, args.activity);
    slicer_.cut(grid, row_bits_, args.quick_slice_bits, args.slices);
  }

  /// Runs `task(row, first_mb, end_mb)` for each tenth of each row.
  template <class Task>
  static FL_CODE void each_span(const MbGrid& grid, Task task) {
    constexpr int spans = 10;
    Block::each(spans * grid.mb_height, [&](int i) {
      const int row = i / spans;
      const auto start = [&](int span) { return grid.index(span * grid.mb_width / spans, row); };
      task(row, start(i % spans), start(i % spans + 1));
    });
  }

  FL_CODE void model_from_activity(const MbGrid& grid, const uint8_t* activity) {
    Block::each(activities, [&](int i) { histogram_[i] = 0; });
    // A sample will do, and a prime stride keeps it out of step with the rows.
    const int stride = grid.mb_count() > 4 * threads ? 7 : 1;
    Block::each(grid.mb_count() / stride,
                [&](int i) { atomic_add(histogram_[activity[i * stride]], stride); });
    Block::each(max_rc_qp + 1, [&](int rc_qp) {
      int64_t bits = 0;
      for (int i = 0; i < activities; ++i) bits += int64_t{histogram_[i]} * modelled_bits(i, rc_qp);
      formula_[rc_qp] = bits / one_bit;
    });
  }

  /// Turns row_bits_ from the estimate of the picture before into what is expected of this one.
  FL_CODE void expect_rows(const MbGrid& grid, const uint8_t* activity) {
    Block::each(grid.mb_height, [&](int row) {
      modelled_rows_[row] = 0;
      if (row == 0) all_rows_ = 0;
    });
    each_span(grid, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end; ++i) bits += modelled_bits(activity[i], rc_qp_);
      atomic_add(modelled_rows_[row], bits);
    });
    Block::each(grid.mb_height,
                [&](int row) { atomic_add(all_rows_, modelled_rows_[row] / one_bit); });
    Block::each(grid.mb_height, [&](int row) {
      const auto modelled =
          static_cast<int>(modelled_rows_[row] / one_bit * expected_bits_ / all_rows_);
      // Where the bits of one P picture went is the best guide to the next.
      row_bits_[row] = std::max(modelled, follows_p_ ? row_bits_[row] / one_bit : 0);
    });
  }

  GlobalMv<threads> global_mv_;
  Slicer<threads> slicer_;
  int histogram_[activities];
  int row_bits_[max_mb_height];
  int modelled_rows_[max_mb_height];
  int64_t formula_[max_rc_qp + 1];  ///< The picture's bits at each rc_qp.
  TrialModel<threads> trial_;
  RateState state_;  ///< Rate control is one thread, which should not wait for device memory.
  int64_t expected_bits_;
  int all_rows_;
  int rc_qp_;
  bool follows_p_;
};

}  // namespace fl::h264
