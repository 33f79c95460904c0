#pragma once

#include <cstdint>

#include "develop/options.hpp"

namespace fl {

/// What the checks need to know about the frame that an excerpt came from.
struct ExcerptInfo {
  const PixelFormat* format = nullptr;
  Look look{};
  int64_t frame = 0;   ///< Counted from 1 among the frames of its format.
  bool first = false;  ///< The first frame, or the first after start_afresh().
  int run_length = 0;
};

}  // namespace fl
