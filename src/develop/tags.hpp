#pragma once

#include "develop/options.hpp"

namespace fl {

/// What a frame carries if its file's tags are not those that its source gave on opening, as in a
/// sequence of DNG files whose white balance follows the light.
struct ChangedTags {
  Look first;
  Look own;
};

/// The look for such a frame. A setting that is still the first frame's follows the frame's own
/// tags, unless it is fixed. Any other is the user's, and stays.
inline Look look_for(const ChangedTags& tags, const DevelopOptions& options) {
  const auto& [first, own] = tags;
  const Fixed fixed = options.fixed;
  Look look = options.look;
  if (!fixed.black && look.black == first.black) look.black = own.black;
  if (!fixed.white && look.white == first.white) look.white = own.white;
  if (!fixed.gains && look.gains == first.gains) look.gains = own.gains;
  if (!fixed.colour_matrix && look.colour_matrix == first.colour_matrix) {
    look.colour_matrix = own.colour_matrix;
  }
  return look;
}

}  // namespace fl
