#pragma once

#include "h264/costs.hpp"
#include "h264/rate_trial.hpp"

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
FL_CODE int modelled_bits(int activity, int level) {
  const int sixths = clamp(activity - activity_offset - level + 30, 0, 71);
  return (bits_by_octave[sixths / 6] * (6 - sixths % 6) +
          bits_by_octave[sixths / 6 + 1] * (sixths % 6)) *
         one_bit / 6;
}

class RateControl {
 public:
  /// `model` holds the picture's modelled bits at each level.
  FL_CODE RateControl(const Job& job, const int64_t* model)
      : job_(job), state_(*job.rate), model_(model) {}

  /// `estimate_before` is that of the picture before this one.
  FL_CODE Decision decide(int64_t estimate_before) {
    job_.number == 0 ? start() : settle(estimate_before);
    const bool refresh = job_.key && !state_.was_key;
    // Every later picture is built on a key picture, so its quality is worth more.
    constexpr int key_bonus = 3;
    const int level = job_.bitrate == 0 ? std::max(job_.qp - (refresh ? key_bonus : 0), 0)
                      : refresh         ? std::max(state_.inter_level - key_bonus, lowest_safe())
                                        : steady_level();
    if (!refresh || job_.number == 0) state_.inter_level = level;
    const Decision decision =
        job_.bitrate > 0 && !job_.key ? across_cliff(level) : Decision{level, Decision::everyone};
    state_.was_key = job_.key;
    state_.budget = job_.budget;
    state_.modelled = model_[decision.level] * decision.share / Decision::everyone;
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
    const int64_t inertia = std::max(expected / 2, job_.budget / 2 + job_.macroblocks());
    ratio = std::clamp<int64_t>((256 * found + ratio * inertia) / (expected + inertia), 64, 1024);
  }

  FL_CODE void settle(int64_t estimate) {
    if (job_.settled_number >= 0) {
      const RateState::Charge charge = state_.charges[job_.settled_number % most_in_flight];
      state_.debt += job_.settled_bits - charge.charged;
      learn(state_.actual_per_estimate, job_.settled_bits, charge.estimate);
    }
    learn(state_.estimate_per_model[state_.was_key], estimate, state_.modelled);
    const int64_t charged = estimate * state_.actual_per_estimate / 256;
    state_.charges[(job_.number - 1) % most_in_flight] = {estimate, charged};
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
    int level = lowest_within(ceiling());
    while (level < coarsest_level && !job_.key && model_[level] > ceiling()) ++level;
    return level;
  }

  FL_CODE int lowest_within(int64_t bits) const {
    int level = 0;
    while (level < coarsest_level && expected(model_[level]) > bits) ++level;
    return level;
  }

  /// Pays the debt off in about a quarter of a second, and spends a large credit faster.
  FL_CODE int64_t target() const {
    const int64_t pictures = std::max<int64_t>(job_.bitrate / 4 / job_.budget, 1);
    const int64_t about_to_lapse = std::max<int64_t>(-state_.debt - job_.bitrate / 32, 0);
    return std::max(job_.budget + (8 * about_to_lapse - state_.debt) / pictures, job_.budget / 4);
  }

  /// Even noise has a level at which nothing is coded, next to one at which everything is. If the
  /// target lies far from both, only a share of the macroblocks is coded, at the dearer one.
  FL_CODE Decision across_cliff(int level) const {
    const int tried = std::max(level - 1, 0) / levels_per_trial * levels_per_trial;
    if (2 * expected(model_[level]) > target() || expected(model_[tried]) <= target())
      return {level, Decision::everyone};
    const int64_t share = std::min(Decision::everyone * target() / expected(model_[tried]),
                                   Decision::everyone * ceiling() / model_[tried]);
    return {tried, static_cast<int>(std::max<int64_t>(share, 1))};
  }

  /// It moves in small steps while there is room.
  FL_CODE int steady_level() const {
    // Taking turns between two levels meets a budget that lies between them.
    const bool in_credit = state_.debt < -job_.bitrate / 128;
    const int wanted = lowest_within(target()) - in_credit;
    const int fall = in_credit ? coarsest_level : 2;
    return std::max(clamp(wanted, state_.inter_level - fall, state_.inter_level + 2),
                    lowest_safe());
  }

  const Job& job_;
  RateState& state_;
  const int64_t* model_;
};

/// Chooses the picture's quantiser and its slices.
///
/// Arithmetic coding is serial within a slice, so the largest slice sets the latency; but each
/// slice costs bits, as nothing is predicted across its top. So they are cut to take equal, bounded
/// times.
class Plan {
 public:
  static constexpr int threads = 1024;
  static constexpr int most_rows = 512;
  static int count(const Job& /*job*/) { return 1; }

  FL_CODE void run(const Job& job, int /*item*/) {
    using Block = Team<threads>;
    Block::each(most_rows, [&](int i) {
      if (i < activities) histogram_[i] = 0;
      row_bits_[i] = 0;
    });
    each_span(job, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end; ++i) {
        atomic_add(histogram_[job.activity[i]], 1);
        bits += job.number > 0 ? job.estimated_bits[i] : 0;
      }
      atomic_add(row_bits_[row], bits);
    });
    job.bitrate > 0 ? model_from_trial(job) : model_from_activity();
    Block::once([&] {
      int64_t estimate = 0;
      for (int row = 0; row < job.down; ++row) {
        estimate += row_bits_[row];
        // Where the bits of one P picture went is the best guide to the next.
        rows_before_[row] = job.key || job.rate->was_key ? 0 : row_bits_[row] / one_bit;
        row_bits_[row] = 0;
      }
      RateControl control(job, model_);
      *job.decision = control.decide(estimate / one_bit);
      level_ = job.decision->level;
      expected_bits_ = control.expected(job.rate->modelled);
    });
    each_span(job, [&](int row, int first, int end) {
      int bits = 0;
      for (int i = first; i < end; ++i) bits += modelled_bits(job.activity[i], level_);
      atomic_add(row_bits_[row], bits);
    });
    Block::once([&] { cut_slices(job); });
  }

 private:
  template <class Task>
  static FL_CODE void each_span(const Job& job, Task task) {
    constexpr int spans = 10;
    Team<threads>::each(spans * job.down, [&](int i) {
      const int row = i / spans;
      const auto start = [&](int span) { return row * job.across + span * job.across / spans; };
      task(row, start(i % spans), start(i % spans + 1));
    });
  }

  FL_CODE void model_from_activity() {
    Team<threads>::each(coarsest_level + 1, [&](int level) {
      int64_t bits = 0;
      for (int i = 0; i < activities; ++i) bits += int64_t{histogram_[i]} * modelled_bits(i, level);
      model_[level] = bits / one_bit;
    });
  }

  FL_CODE void model_from_trial(const Job& job) {
    using Block = Team<threads>;
    const int samples = TryLevels::samples(job);
    Block::each(tried_levels, [&](int i) { tried_bits_[i] = 0; });
    Block::each(tried_levels * samples,
                [&](int i) { atomic_add(tried_bits_[i / samples], job.trial_bits[i]); });
    Block::each(coarsest_level + 1, [&](int level) {
      const int below = level / levels_per_trial;
      const int part = level % levels_per_trial;
      const int64_t bits = tried_bits_[below] * (levels_per_trial - part) +
                           (part > 0 ? tried_bits_[below + 1] * part : 0);
      model_[level] = bits * job.macroblocks() / (samples * levels_per_trial * one_bit);
    });
  }

  FL_CODE void cut_slices(const Job& job) {
    int64_t all_rows = 0;
    for (int row = 0; row < job.down; ++row) all_rows += row_bits_[row];
    // Even a skipped macroblock takes as long as a few bits do.
    constexpr int overhead_bits = 6;
    int64_t total = 0;
    for (int row = 0; row < job.down; ++row) {
      const auto modelled = static_cast<int>(row_bits_[row] * expected_bits_ / all_rows);
      total += row_bits_[row] = std::max(modelled, rows_before_[row]) + overhead_bits * job.across;
    }
    // A key picture has already been slower to code. No slice is under a third of this, on average.
    const int limit =
        std::max(job.key ? 9'000 : 15'000, static_cast<int>(3 * total / job.most_slices + 1));
    // Intra macroblocks wait for their left neighbours, so long rows of them are cut as well.
    constexpr int longest_chain = 120;
    const int chain_pieces = (job.across + longest_chain - 1) / longest_chain;
    const int least_pieces =
        job.key && job.most_slices >= 3 * chain_pieces * job.down ? chain_pieces : 1;
    for (int row = 0, top = 0, filled = 0; row < job.down; ++row) {
      const int bits = row_bits_[row];
      const int pieces = clamp((bits + limit * 2 / 3) / limit, least_pieces, most_pieces);
      if (filled + bits / 2 > limit || pieces > 1) {
        top = row;
        filled = 0;
      }
      filled += pieces > 1 ? limit + 1 : bits;
      job.slicing[row] = {static_cast<uint16_t>(top),
                          static_cast<uint16_t>((job.across + pieces - 1) / pieces)};
    }
  }

  int histogram_[activities];
  int row_bits_[most_rows];
  int rows_before_[most_rows];
  int64_t model_[coarsest_level + 1];
  int64_t expected_bits_;
  int tried_bits_[tried_levels];
  int level_;
};

}  // namespace fl::h264
