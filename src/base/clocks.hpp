#pragma once

#include <chrono>
#include <cstdint>

#include "base/deadline.hpp"

/// The host's two clocks, in nanoseconds.
namespace fl {

inline int64_t host_ns_of(Clock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

/// What to add to the steady clock to get UTC. It changes when the system's time is set.
inline int64_t utc_offset_ns() {
  const std::chrono::nanoseconds utc = std::chrono::system_clock::now().time_since_epoch();
  return utc.count() - host_ns_of(Clock::now());
}

}  // namespace fl
