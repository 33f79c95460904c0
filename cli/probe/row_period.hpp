#pragma once

#include <cstdint>
#include <vector>

#include "mapped_file.hpp"

namespace cli {

/// What repeats in a picture's bytes, however its samples are packed.
struct Periods {
  int cell = 2;  ///< The bytes after which the packing and the colours repeat along a row.
  /// Distances at which edges recur, clearest first. Each is close to the length of one row, or of
  /// a few. Noise and flat fields have none.
  std::vector<int64_t> lags;
};

Periods find_periods(Bytes bytes);

}  // namespace cli
