#pragma once

#include <algorithm>
#include <cstdint>

#include "codec/common/namespace.hpp"
#include "compute/immediate_table.hpp"
#include "compute/integer.hpp"

namespace fl::codec {

/// A motion vector, in quarter samples (qpel). Both components lie in one word, which a GPU
/// compares, selects or clamps in one instruction.
class Mv {
 public:
  Mv() = default;
  constexpr Mv(int x, int y)
      : word_((static_cast<uint32_t>(x) & 0xffff) | static_cast<uint32_t>(y) << 16) {}

  constexpr int x() const { return static_cast<int32_t>(word_ << 16) >> 16; }
  constexpr int y() const { return static_cast<int32_t>(word_) >> 16; }
  constexpr bool operator==(Mv other) const { return word_ == other.word_; }

  /// These two take each component by itself.
  friend FL_CODE Mv min_mv(Mv a, Mv b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    a.word_ = __vmins2(a.word_, b.word_);
    return a;
#else
    return {std::min(a.x(), b.x()), std::min(a.y(), b.y())};
#endif
  }

  friend FL_CODE Mv max_mv(Mv a, Mv b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    a.word_ = __vmaxs2(a.word_, b.word_);
    return a;
#else
    return {std::max(a.x(), b.x()), std::max(a.y(), b.y())};
#endif
  }

 private:
  uint32_t word_;
};

FL_CODE Mv median(Mv a, Mv b, Mv c) {
  return min_mv(max_mv(c, min_mv(a, b)), max_mv(a, b));
}

/// Distances, in the units of an Mv.
inline constexpr int qpel = 1;
inline constexpr int hpel = 2;
inline constexpr int fpel = 4;

/// One of the eight neighbours of a point. Directions 0 to 3 are the diamond (left, right, up and
/// down), and 4 to 7 are the corners that complete the square.
FL_CODE Mv step_from(Mv centre, int direction, int distance) {
  using XPlusOne = ImmediateTable<4, 0, 2, 1, 1, 0, 2, 0, 2>;
  using YPlusOne = ImmediateTable<4, 1, 1, 0, 2, 0, 0, 2, 2>;
  return {centre.x() + (XPlusOne::at(direction) - 1) * distance,
          centre.y() + (YPlusOne::at(direction) - 1) * distance};
}

}  // namespace fl::codec
