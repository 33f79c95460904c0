#pragma once

#include <cstdint>

#include "develop/options.hpp"

namespace fl {

/// One frame whose excerpt is to be judged.
struct ExcerptInfo {
  const PixelFormat* format = nullptr;
  Look look{};
  int64_t frame = 0;   ///< Its number among those of its format.
  bool first = false;  ///< Of its series.
  int run_length = 0;
};

}  // namespace fl
