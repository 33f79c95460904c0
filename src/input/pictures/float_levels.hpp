#pragma once

#include <cstdint>
#include <vector>

#include "develop/options.hpp"

/// Black and white levels for floats from a file, which does not say what range they have.
namespace fl {

class FloatLevels {
 public:
  /// Takes in the samples of an image of float32 in one plane.
  void include(const Image& image);

  /// Takes in the levels that were found for another file.
  void include(const Look& look);

  /// Sets levels that are round numbers and span the samples. They stay 0 and 1 if those do.
  void set_in(Look& look) const;

 private:
  float lowest_ = 0;
  float highest_ = 0;
};

/// Up to `most` of the indices below `count`, evenly spread, with the first and the last.
std::vector<int64_t> spread_over(int64_t count, int64_t most);

}  // namespace fl
