#include "pipeline/sync/frame_counter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log.hpp"
#include "base/spelling.hpp"

namespace fl {
namespace {

constexpr int64_t one_second = nanoseconds_per_second;

/// Times are kept within this, some 36 years, so that no sum overflows.
constexpr int64_t farthest_time = int64_t{1} << 60;

/// A camera may ignore this many triggers in a row. A longer silence is a pause of the trigger,
/// unless another camera went on.
constexpr int64_t most_ignored_triggers = 10;

/// How far a frame may be ahead of the host's clock, if its number and its own clock agree.
constexpr int64_t most_lead = 3600 * one_second;

constexpr int64_t shortest_period = 10'000;
constexpr int64_t frames_to_judge_rate = 16;

/// Nothing unless both are known, and the value has risen.
std::optional<int64_t> rise(int64_t from, int64_t to) {
  if (from == unknown || to == unknown || to <= from) return std::nullopt;
  const uint64_t difference = static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
  return static_cast<int64_t>(std::min<uint64_t>(difference, farthest_time));
}

double quotient(int64_t a, int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

}  // namespace

FrameCounter::FrameCounter(const Timing& timing)
    : timing_(timing),
      period_(timing.rate.duration_of(1)),
      cadence_(period_, timing.rate_is_known) {}

Step FrameCounter::advance(const Stamp& stamp, int64_t host_ns) {
  host_ns = std::clamp(host_ns, -2 * farthest_time, 2 * farthest_time) - timing_.exposure_ns;
  const Seen now{stamp.identity.index, stamp.identity.frame_id, clock_of(stamp), host_ns};
  Step step{.host_ns = host_ns};
  last_ ? follow(step, stamp, now) : map_.restart(own_ns_, host_ns);
  has_clock_ = now.clock != unknown;
  last_ = now;
  step.own_ns = own_ns_;
  return step;
}

void FrameCounter::follow(Step& step, const Stamp& stamp, const Seen& now) {
  const int64_t waited = std::clamp<int64_t>(now.host_ns - map_.on_host(own_ns_), 0, farthest_time);
  const int64_t most_frames = (waited + most_lead) / period_ + waited / shortest_period;
  step.counted = count(stamp);
  if (step.counted > most_frames) step.counted.reset();
  std::optional<int64_t> elapsed;
  if (!stamp.reconnected) elapsed = measure(now, step.counted, waited);
  // A counter that restarts at a higher number claims more frames than there was time for.
  const int64_t fastest =
      std::max(cadence_.known() ? cadence_.interval() * 2 / 3 : 0, shortest_period);
  if (step.counted > 1 + elapsed.value_or(waited + 4 * one_second) / fastest) step.counted.reset();

  own_ns_ = std::min(own_ns_ + elapsed.value_or(waited), farthest_time);
  if (elapsed) {
    if (counts_triggers()) {
      check_triggers(step, *elapsed);
    } else if (timing_.pacing == Pacing::software_trigger) {
      keep_to_grid(step, *elapsed);
    } else {
      keep_time(step, *elapsed);
    }
    const bool has_numbers = now.frame_id != unknown || now.index != unknown;
    if (step.counted == 1 || !has_numbers) cadence_.add(*elapsed);
    watch_rate(now, step, *elapsed);
    map_.add(own_ns_, now.host_ns, *elapsed, interval());
  } else {
    guess(step, stamp, waited);
    map_.restart(own_ns_, now.host_ns);
    lateness_ = 0;
  }
  step.frames = std::min(step.frames, most_frames);
}

int64_t FrameCounter::time_of(const Step& step) const {
  return has_clock_ ? std::min(step.host_ns, map_.on_host(step.own_ns)) : step.host_ns;
}

/// The timestamps of a live source are made from its camera's clock, or else from the host's.
int64_t FrameCounter::clock_of(const Stamp& stamp) const {
  const bool is_made_up = stamp.rate.assumed && !timing_.rate.is_near(stamp.rate.fps);
  if (clock_is_wrong_ || is_made_up) return unknown;
  const bool live_source = stamp.rate.fps > 0 && stamp.identity.host_ns != unknown;
  return live_source || stamp.timestamp == no_timestamp ? stamp.identity.camera_ns
                                                        : stamp.timestamp;
}

std::optional<int64_t> FrameCounter::count(const Stamp& stamp) const {
  const Seen& last = last_.value();
  const bool other_rate = timing_.rate_is_known && stamp.rate.fps > 0 && !stamp.rate.assumed &&
                          timing_.pacing != Pacing::hardware_trigger &&
                          !timing_.rate.is_near(stamp.rate.fps);
  if (stamp.reconnected || other_rate) return std::nullopt;
  const std::optional<int64_t> by_id = rise(last.frame_id, stamp.identity.frame_id);
  // Whether a number that went back has wrapped or restarted, a steady clock tells best.
  const bool went_back =
      stamp.identity.frame_id != unknown && stamp.identity.frame_id < last.frame_id;
  if (went_back && has_clock_ && steady()) return std::nullopt;
  const std::optional<int64_t> by_index = rise(last.index, stamp.identity.index);
  return by_index ? by_index : by_id;
}

/// The step of the camera's clock, unless that has restarted or was set. It can exceed the time
/// that the host has waited only if a program pushes frames faster than they were taken.
std::optional<int64_t> FrameCounter::measure(const Seen& now, std::optional<int64_t> counted,
                                             int64_t waited) const {
  const std::optional<int64_t> elapsed = rise(last_.value().clock, now.clock);
  if (!elapsed) return std::nullopt;
  const int64_t excess = *elapsed - waited - waited / 500;
  const bool confirmed =
      counted && quotient(*elapsed, interval()) < 2 * static_cast<double>(*counted);
  const int64_t allowed = confirmed ? most_lead : counted ? 0 : one_second;
  // Until the clock is settled, the frame before may have been later than is known.
  const int64_t slack = (map_.settled() ? 2 : 2 + most_ignored_triggers) * interval();
  return excess <= allowed + slack ? elapsed : std::nullopt;
}

/// For a step that the camera's clock does not give. The host's is too uneven to show a short gap.
void FrameCounter::guess(Step& step, const Stamp& stamp, int64_t waited) const {
  const bool tells_nothing =
      !stamp.reconnected && stamp.identity.frame_id == unknown && clock_of(stamp) == unknown;
  step.certain = step.counted || tells_nothing;
  step.frames = step.counted.value_or(1 + stamp.corrupt_before);
  const bool was_away = stamp.reconnected || waited > std::max(4 * interval(), one_second / 2);
  if (!step.certain && was_away && steady()) {
    step.frames = std::max<int64_t>(std::llround(quotient(waited, interval())), step.frames);
  }
}

/// A trigger may pause or be uneven, so here time alone makes no long gap.
void FrameCounter::check_triggers(Step& step, int64_t elapsed) const {
  const std::optional<int64_t> beats = cadence_.beats_in(elapsed);
  const int64_t least = step.counted.value_or(1);
  step.certain = beats && *beats >= least && *beats <= least + most_ignored_triggers;
  step.frames = step.certain || (beats && !step.counted) ? *beats : least;
}

/// The host may skip a trigger or fire it late, but never early. Lateness that stays is taken, bit
/// by bit, for the drift of the camera's clock.
void FrameCounter::keep_to_grid(Step& step, int64_t elapsed) {
  constexpr double most_late = 0.75;
  constexpr double most_drift = 0.001;
  const double periods = lateness_ + quotient(elapsed, period_);
  step.frames = std::max(step.counted.value_or(1), static_cast<int64_t>(periods + 1 - most_late));
  const auto frames = static_cast<double>(step.frames);
  step.certain = step.counted == step.frames && periods > frames - most_late;
  lateness_ = std::max(periods - frames * (1 + most_drift), 0.0);
}

/// A camera that gives fewer frames than its rate, or does not count those it loses, gets a gap
/// whenever that has added up to a period. One whose steps are nearly right is left alone: such a
/// step is bent towards the beat, as far as the tolerance goes, so that jitter does not add up.
void FrameCounter::keep_time(Step& step, int64_t elapsed) {
  const double periods = quotient(elapsed, period_);
  const int64_t least = step.counted.value_or(1);
  const auto is_nearly = [&](double whole) {
    return std::abs(periods - whole) <= whole * FrameRate::tolerance;
  };
  const auto counted = static_cast<double>(least);
  const double beats = is_nearly(counted) ? counted : std::round(periods);
  const double play = is_nearly(beats) ? beats * FrameRate::tolerance : 0;
  const double owed =
      std::clamp(std::round(debt_) + beats, debt_ + periods - play, debt_ + periods + play);
  const double rounding = step.counted ? 0.25 : 0.5;
  step.certain = true;
  step.frames = std::max(least, static_cast<int64_t>(owed + rounding));
  const double most_credit = std::max(2.0, timing_.rate.fps());
  debt_ = std::max(owed - static_cast<double>(step.frames), -most_credit);
}

/// A clock that is far slower than both the rate and the host does not count nanoseconds.
void FrameCounter::watch_rate(const Seen& now, const Step& step, int64_t elapsed) {
  if (sample_.frames >= frames_to_judge_rate) return;
  sample_.frames += step.frames;
  sample_.elapsed += elapsed;
  sample_.waited += std::min(rise(last_.value().host_ns, now.host_ns).value_or(0), 1000 * period_);
  clock_is_wrong_ = sample_.frames >= frames_to_judge_rate && timing_.rate_is_known &&
                    sample_.elapsed / sample_.frames < period_ / 4 &&
                    sample_.elapsed < sample_.waited / 4;
}

void FrameCounter::report() {
  if (sample_.frames < frames_to_judge_rate || std::exchange(reported_, true)) return;
  const double fps = one_second / quotient(sample_.elapsed, sample_.frames);
  if (clock_is_wrong_) {
    warn("timestamps are nanoseconds, and these are only {} apart, so they are not used",
         sample_.elapsed / sample_.frames);
  } else if (std::abs(std::log(fps / timing_.rate.fps())) > std::log(1.25)) {
    warn(
        "by their timestamps, read as nanoseconds, the frames come {:.4g} a second, and the video "
        "has a constant rate of {:g}; state the right one with {}",
        fps, timing_.rate.fps(), option("fps"));
  }
}

}  // namespace fl
