#include "format/frame_rate.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace fl {

FrameRate FrameRate::from_fps(double fps) {
  constexpr double slowest = 0.001;
  constexpr double fastest = 100'000;
  if (std::isnan(fps) || fps < slowest || fps > fastest) {
    fail(Fault::argument, "the frame rate {} is outside {} to {} frames a second", fps, slowest,
         fastest);
  }
  // Successive convergents of the continued fraction, while their terms suit a container's clock.
  constexpr double largest_term = 1'000'000;
  std::pair<double, double> previous{1, 0};
  std::pair<double, double> best{std::floor(fps), 1};
  for (double rest = fps - best.first; rest > 1e-9;) {
    const double whole = std::floor(1 / rest + 1e-7);
    rest = 1 / rest - whole;
    const std::pair next{whole * best.first + previous.first,
                         whole * best.second + previous.second};
    if (next.first > largest_term || next.second > largest_term) break;
    previous = std::exchange(best, next);
  }
  return {static_cast<int>(best.first), static_cast<int>(best.second)};
}

int64_t FrameRate::duration_of(int64_t frames) const {
  const int64_t ticks = frames * denominator;
  return ticks / numerator * nanoseconds_per_second +
         (ticks % numerator * nanoseconds_per_second + numerator / 2) / numerator;
}

}  // namespace fl
