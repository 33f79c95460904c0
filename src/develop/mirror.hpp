#pragma once

#include "base/host_device.hpp"

namespace fl {

/// Mirrors `index` into [0, size) about the outermost pixel, without a loop. An index that one
/// reflection does not bring inside becomes 0; callers discard what they compute from those.
FL_HOST_DEVICE int mirror(int index, int size) {
  const int positive = index < 0 ? -index : index;
  const int reflected = 2 * (size - 1) - positive;
  const int nearer = positive < reflected ? positive : reflected;
  return nearer > 0 ? nearer : 0;
}

/// Like mirror(), but right at any distance: it reflects as often as it takes.
FL_HOST_DEVICE int reflect(int index, int size) {
  if (size == 1) return 0;
  while (index < 0 || index >= size) index = index < 0 ? -index : 2 * (size - 1) - index;
  return index;
}

}  // namespace fl
