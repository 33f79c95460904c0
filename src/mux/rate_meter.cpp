#include "mux/rate_meter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace fl {
namespace {

/// Cameras' clocks are off by less than this share. It still tells 29.97 from 30.
constexpr double clock_error = 3e-4;

FrameRate reduced(int64_t numerator, int64_t denominator) {
  const int64_t divisor = std::gcd(numerator, denominator);
  return {static_cast<int>(numerator / divisor), static_cast<int>(denominator / divisor)};
}

}  // namespace

void RateMeter::Steps::operator+=(const Steps& more) {
  count += more.count;
  sum += more.sum;
  shortest = std::min(shortest, more.shortest);
  longest = std::max(longest, more.longest);
}

void RateMeter::add(int64_t time) {
  const std::optional<int64_t> before = std::exchange(last_time_, time);
  if (!before) return;
  const int64_t step = std::max<int64_t>(time - *before, 1);
  const double octaves = std::log2(std::max(static_cast<double>(step) / 1000, 1.0));
  const size_t bucket = std::min(static_cast<size_t>(8 * octaves), histogram_.size() - 1);
  histogram_[bucket] += {1, step, step, step};
  ++steps_;
  all_exact_ &= std::abs(step - nominal_.duration_of(1)) <= 1;
}

double RateMeter::percentile(double share) const {
  auto wanted = static_cast<int64_t>(std::ceil(share * static_cast<double>(steps_)));
  const Steps* bucket = histogram_.data();
  while (wanted > bucket->count) wanted -= bucket++->count;
  return bucket->mean();
}

RateMeter::Steps RateMeter::between(double shortest, double longest) const {
  Steps steps;
  for (const Steps& bucket : histogram_) {
    if (bucket.count > 0 && bucket.mean() >= shortest && bucket.mean() <= longest) steps += bucket;
  }
  return steps;
}

RateMeter::Steps RateMeter::usual_steps() const {
  const double median = percentile(0.5);
  const bool regular = 2 * between(0.9 * median, 1.1 * median).count > steps_;
  // In bursts or under heavy jitter no step is typical, and only their mean is.
  const bool bursts = median < percentile(0.9) / 20;
  return regular && !bursts ? between(median / 2, 1.5 * median) : between(0, 4 * percentile(0.9));
}

FrameRate RateMeter::rate() const {
  if (steps_ == 0 || all_exact_) return nominal_;
  const Steps usual = usual_steps();
  const double fps = std::clamp(nanoseconds_per_second / usual.mean(), 0.001, 100'000.0);
  // Jitter cancels within a run of consecutive steps, except at its ends. Each step that was left
  // out starts another run, and so adds to the error.
  const double pieces = static_cast<double>(steps_ - usual.count + 1);
  const double jitter = static_cast<double>(usual.longest - usual.shortest);
  const double error = clock_error + std::sqrt(pieces) * jitter / static_cast<double>(usual.sum);
  const auto fits = [&](FrameRate rate) { return std::abs(rate.fps() - fps) <= error * fps; };

  // A few steps do not show how much they can jitter.
  const double unseen_jitter = 0.1 / static_cast<double>(usual.count * usual.count);
  if (std::abs(nominal_.fps() - fps) <= (error + unseen_jitter) * fps) return nominal_;
  if (fps < 1) return reduced(1000, std::llround(1000 / fps));
  const int64_t whole = std::llround(fps);
  if (const FrameRate rate = reduced(whole, 1); fits(rate)) return rate;
  if (const FrameRate ntsc = reduced(1000 * whole, 1001); whole <= 240 && fits(ntsc)) return ntsc;
  const int64_t parts = fps < 100 ? 1000 : 10;
  return reduced(std::llround(fps * static_cast<double>(parts)), parts);
}

}  // namespace fl
