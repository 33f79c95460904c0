#pragma once

#include <cstdint>

#include "base/immovable.hpp"

namespace fl {

/// An NVTX range in the domain "framelane", for Nsight Systems. Without a profiler it costs a few
/// nanoseconds, and without CUDA it is empty.
class TraceRange : Immovable {
 public:
  /// `index` is that of the frame which is worked on. A negative one is left out.
  explicit TraceRange(const char* name, int64_t index = -1) noexcept;
  ~TraceRange();
};

}  // namespace fl
