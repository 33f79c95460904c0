#include "pipeline/frame_clock.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "frame/buffer.hpp"

namespace fl {
namespace {

/// A longer gap is taken to mean that the clock was set, unless the host has waited as long or the
/// frames keep coming at that interval.
constexpr int64_t max_unconfirmed_gap = 3600 * nanoseconds_per_second;

constexpr int64_t max_steps_in_last_gap = 1000;

/// Times stay below this, some 70 years, so that no sum overflows.
constexpr int64_t latest_time = int64_t{1} << 61;

// A wrong unit or rate is reported only after this many steps, or at the end of the recording.
constexpr int64_t steps_to_judge_unit = 8;
constexpr int64_t steps_to_judge_rate = 30;

/// From the earlier timestamp to the later, which may be any two values.
int64_t gap_between(int64_t earlier, int64_t later) {
  const uint64_t gap = static_cast<uint64_t>(later) - static_cast<uint64_t>(earlier);
  return static_cast<int64_t>(std::min<uint64_t>(gap, latest_time));
}

int64_t in_nanoseconds(Clock::duration duration) {
  return std::chrono::nanoseconds(duration).count();
}

}  // namespace

int64_t PendingTime::settle(std::optional<int64_t> time) {
  const std::lock_guard lock(mutex_);
  if (!time_) time_ = time.value_or(default_time_);
  settled_.notify_all();
  return *time_;
}

int64_t PendingTime::await() {
  {
    std::unique_lock lock(mutex_);
    deadline_.wait(settled_, lock, [&] { return time_.has_value(); });
  }
  return settle(std::nullopt);
}

FrameClock::FrameClock(std::shared_ptr<const ClockOptions> options) : options_(std::move(options)) {
  last_steps_.fill(options_->rate.duration_of(1));
}

FrameTime FrameClock::advance(int64_t timestamp, Clock::time_point arrival) {
  const bool stamped = timestamp != no_timestamp;
  if (jump_) settle_jump(stamped ? std::optional(timestamp) : std::nullopt);
  if (outlier_ && stamped && follows_outlier(timestamp)) {
    anchor_ = std::exchange(outlier_, std::nullopt);
    since_anchor_ = counted_ - 1;
  }
  ++since_anchor_;

  FrameTime placed{counted_from_ + options_->rate.duration_of(counted_)};
  if (!stamped) {
    ++counted_;
    last_time_ = placed.time;
  } else if (!anchor_) {
    accept({timestamp, placed.time, arrival});
  } else {
    placed = follow(timestamp, arrival);
  }
  last_arrival_ = arrival;
  return placed;
}

FrameTime FrameClock::follow(int64_t stamp, Clock::time_point arrival) {
  const Mark anchor = anchor_.value();
  const int64_t gap = gap_between(anchor.stamp, stamp);
  if (stamp <= anchor.stamp || anchor.time + gap >= latest_time) {
    reject({stamp, fallback_time(arrival), arrival});
    return {last_time_};
  }

  // Without a rate to go by, only what is beyond 10,000 frames a second is suspect.
  const int64_t period = options_->rate.duration_of(1);
  const int64_t tiny = options_->rate_is_known ? period / 50 : 100'000;
  if (gap / since_anchor_ < tiny && ++tiny_steps_ > 4 * accepted_steps_) {
    last_tiny_step_ = gap / since_anchor_;
    accept({stamp, last_time_ + period, arrival});
    return {last_time_};
  }

  const Mark mark{stamp, anchor.time + gap, arrival};
  const bool host_waited_too = in_nanoseconds(arrival - anchor.arrival) >= gap / 2;
  const bool jumps = (gap - usual_step() * 3 / 2) / since_anchor_ > usual_step();
  if (!jumps || host_waited_too || mark.time <= last_time_) {
    accept(mark);
    return {last_time_};
  }
  // The timeout for the next frame is twice the time that this one took to arrive.
  const auto interval = std::chrono::ceil<std::chrono::milliseconds>(arrival - last_arrival_);
  const int wait_ms = static_cast<int>(std::clamp<int64_t>(2 * interval.count(), 250, 1000));
  const int64_t fallback = fallback_time(arrival);
  const auto pending = std::make_shared<PendingTime>(
      gap <= max_unconfirmed_gap ? mark.time : fallback, Deadline::after_ms(wait_ms));
  jump_ = {mark, fallback, pending};
  return {mark.time, pending};
}

void FrameClock::settle_jump(std::optional<int64_t> next_stamp) {
  const auto [mark, fallback, pending] = std::exchange(jump_, std::nullopt).value();
  std::optional<int64_t> verdict;
  if (next_stamp && *next_stamp < mark.stamp) {
    verdict = fallback;
  } else if (next_stamp) {
    const int64_t gap = mark.time - anchor_.value().time;
    const int64_t next_gap = gap_between(mark.stamp, *next_stamp);
    if (next_gap >= gap / 4 && next_gap / 4 <= gap) verdict = mark.time;
  }
  const int64_t time = pending->settle(verdict);
  time == mark.time ? accept(mark) : reject({mark.stamp, time, mark.arrival});
}

void FrameClock::accept(Mark mark) {
  const bool is_step =
      anchor_ && mark.time - anchor_->time == gap_between(anchor_->stamp, mark.stamp);
  if (is_step) {
    const int64_t step = (mark.time - anchor_->time) / since_anchor_;
    last_steps_[accepted_steps_++ % last_steps_.size()] = step;
    accepted_span_ += step;
  }
  // Frames that were placed by guess may have run ahead. Shorter steps then let the clock catch up.
  last_time_ = mark.time > last_time_ ? mark.time : last_time_ + usual_step() / 2 + 1;
  anchor_ = mark;
  outlier_.reset();
  since_anchor_ = 0;
  counted_from_ = last_time_;
  counted_ = 1;
}

void FrameClock::reject(Mark mark) {
  outlier_ = mark;
  ++outliers_;
  last_outlier_ = mark.stamp;
  last_outlier_offset_ =
      static_cast<double>(mark.stamp) - static_cast<double>(anchor_.value().stamp);
  counted_from_ = last_time_ = mark.time;
  counted_ = 1;
}

/// Whether the clock has gone on from the outlier, rather than come back to where it was.
bool FrameClock::follows_outlier(int64_t stamp) const {
  const int64_t outlier = outlier_.value().stamp;
  const int64_t anchor = anchor_.value().stamp;
  return stamp > outlier && (outlier > anchor || stamp < anchor);
}

int64_t FrameClock::usual_step() const {
  const auto [a, b, c] = last_steps_;
  return std::max<int64_t>(std::clamp(a, std::min(b, c), std::max(b, c)), 1);
}

/// The time for a frame whose timestamp is rejected. A live camera whose clock restarts has often
/// been disconnected, so a long wait on the host is kept as a gap.
int64_t FrameClock::fallback_time(Clock::time_point arrival) const {
  const int64_t waited = in_nanoseconds(arrival - last_arrival_);
  const int64_t step = std::min(usual_step(), max_unconfirmed_gap);
  const bool was_away = options_->live && waited > std::max(4 * step, nanoseconds_per_second / 2);
  return last_time_ + (was_away ? waited : step);
}

void FrameClock::report() {
  if (outliers_ >= next_reported_outlier_) {
    next_reported_outlier_ = outliers_ < 100 ? 100 : 10 * outliers_;
    warn(
        "the timestamp {} ns is {:+.4g} s from the last good one, which is taken for a fault or a "
        "clock that was set, so in {} its frame follows the one before{}",
        last_outlier_, last_outlier_offset_ / nanoseconds_per_second, options_->name,
        outliers_ > 1 ? fmt::format("; that makes {} such frames", outliers_) : "");
  }
  if (tiny_steps_ >= steps_to_judge_unit) report_unit();
  if (accepted_steps_ >= steps_to_judge_rate) report_rate();
}

void FrameClock::conclude() {
  if (jump_) {
    // With no later timestamp to confirm it, a huge jump after regular frames counts as an outlier.
    const bool vast = accepted_steps_ >= std::ssize(last_steps_) &&
                      (jump_->mark.time - last_time_) / max_steps_in_last_gap > usual_step();
    if (vast) jump_->pending->settle(jump_->fallback);
    settle_jump(std::nullopt);
  }
  report();
  report_unit();
  if (accepted_steps_ >= std::ssize(last_steps_)) report_rate();
}

void FrameClock::report_unit() {
  if (tiny_steps_ <= 4 * accepted_steps_ || std::exchange(reported_unit_, true)) return;
  warn(
      "timestamps are nanoseconds, and these are only {} apart, so {} has {:g} frames a second "
      "instead; if they are in another unit convert them, and if they are right give that fps",
      last_tiny_step_, options_->name, options_->rate.fps());
}

/// Both the mean and the latest steps must disagree with the rate, as a pause sways the mean.
void FrameClock::report_rate() {
  if (std::exchange(reported_rate_, true)) return;
  const auto period = static_cast<double>(options_->rate.duration_of(1));
  const auto step = static_cast<double>(usual_step());
  const double mean = static_cast<double>(accepted_span_) / static_cast<double>(accepted_steps_);
  constexpr double factor = 1.5;
  if (std::max(step, mean) > period / factor && std::min(step, mean) < period * factor) return;
  const double fps = nanoseconds_per_second / step;
  const bool unusual = fps > 2000 || fps < 0.05;
  const std::string message = fmt::format(
      "the timestamps, read as nanoseconds, give {} about {:.4g} frames a second, while its key "
      "frames and bitrate are planned for an fps of {:g}",
      options_->name, fps, options_->rate.fps());
  options_->rate_matters || unusual ? warn("{}", message) : inform("{}", message);
}

}  // namespace fl
