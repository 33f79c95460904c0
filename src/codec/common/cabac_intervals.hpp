#pragma once

#include <algorithm>

#include "codec/common/cabac_engine.hpp"
#include "compute/packed.hpp"

/// The second of CABAC's three steps: narrowing the interval (9.3.4.2 to 9.3.4.4).
namespace fl::codec {

/// What some bins do to codILow: it is shifted left by shift() bits, and then growth() is added.
struct Advance {
  uint32_t packed;

  static constexpr Advance of(uint32_t shift, uint32_t growth) { return {growth << 5 | shift}; }
  constexpr int shift() const { return static_cast<int>(packed & 31); }
  constexpr uint32_t growth() const { return packed >> 5; }
};

/// Each bin's codIRange depends on that of the bin before, but errors in it soon die out: after an
/// LPS, it depends on only two bits of the earlier range. So each thread codes a run of bins from a
/// guessed range, and codes it again if the run before ended on another range. A few rounds usually
/// settle all the runs, and at worst each round settles one more.
template <int Threads>
class CabacIntervals {
  static constexpr int run_bins = 36;  ///< An odd number of words keeps runs in different banks.

 public:
  static constexpr int max_bins = Threads * run_bins;

  FL_CODE void start() {
    Block::each(Threads + 1, [&](int i) {
      ranges_[i] = initial_range;
      if (i == 0) run_count_ = 0;
      if (i > bypass_state) return;
      range_tab_lps_[i] = gather_four(
          [&](int q_range_idx) { return i < bypass_state ? range_tab_lps[i][q_range_idx] : 0; });
    });
  }

  FL_CODE void narrow(int first_range, const ModelledBin* modelled, int count) {
    const int runs = (count + run_bins - 1) / run_bins;
    Block::each(Threads, [&](int i) {
      runs_[i].guess = 0;
      if (i > 0) return;
      ranges_[0] = first_range;
      run_count_ = runs;
    });
    const auto guess_again = [&](int i) {
      runs_[i].stale = runs_[i].guess != ranges_[i];
      runs_[i].guess = ranges_[i];
      return runs_[i].stale;
    };
    while (Block::any(runs, guess_again)) {
      Block::each(runs, [&](int i) {
        if (!runs_[i].stale) return;
        ranges_[i + 1] = narrow_run(runs_[i], modelled + i * run_bins,
                                    std::min(count - i * run_bins, int{run_bins}));
      });
    }
  }

  /// This and each_advance() give the result of the last narrow().
  FL_CODE int range() const { return ranges_[run_count_]; }

  template <class Visit>
  FL_CODE void each_advance(Visit visit) const {
    FL_NO_UNROLL
    for (const Run *run = runs_, *const end = runs_ + run_count_; run < end; ++run) {
      const int count = run->count;
      FL_NO_UNROLL
      for (int i = 0; i < count; ++i) visit(run->advances[i]);
    }
  }

 private:
  using Block = Team<Threads>;

  /// An Advance ends once it has shifted this far. A bin shifts by at most six bits, so the growth
  /// still fits its field, and every Advance but the last of a run has at least three bins.
  static constexpr int enough_shift = 13;

  struct Run {
    Advance advances[run_bins / 3];
    uint16_t guess;  ///< The codIRange that it started from.
    uint8_t count;
    bool stale;
  };

  /// Returns the range that it ends on.
  FL_CODE uint32_t narrow_run(Run& run, const ModelledBin* modelled, int count) const {
    uint32_t range = run.guess;
    uint32_t growth = 0;
    uint32_t shifted = 0;
    int advances = 0;
    for (int i = 0; i < count; ++i) {
      const int p_state_idx = modelled[i] >> 1;
      const bool lps = modelled[i] & 1;
      const bool bypass = p_state_idx == bypass_state;
      const uint32_t range_lps = byte_of(range_tab_lps_[p_state_idx], range >> 6 & 3);
      const uint32_t range_mps = range - range_lps;
      const uint32_t narrowed = lps && !bypass ? range_lps : range_mps;
      const int renorm_shift = 8 - log2_of(narrowed);
      range = narrowed << renorm_shift;
      growth = (growth << (renorm_shift + bypass)) + (lps ? range_mps << renorm_shift : 0);
      shifted += renorm_shift + bypass;
      if (shifted >= enough_shift || i + 1 == count) {
        run.advances[advances++] = Advance::of(shifted, growth);
        growth = shifted = 0;
      }
    }
    run.count = advances;
    return range;
  }

  Run runs_[Threads];
  uint16_t ranges_[Threads + 1];  ///< Before each run, and after the last.
  Four range_tab_lps_[bypass_state + 1];
  int run_count_;
};

}  // namespace fl::codec
