#pragma once

#include <concepts>
#include <cstdint>

#include "codec/common/picture.hpp"
#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// The reference luma repeats its edges this far beyond the picture.
inline constexpr int reference_padding = 48;

/// The limits on an mv, in whole samples, of every Annex A level from 3.1 (Table A-1).
inline constexpr int max_mv_x = 2048;
inline constexpr int max_mv_y = 512;

/// The reference picture's luma, as four padded planes that follow each other: the whole samples
/// (fpel), and the half samples (hpel) to their right, below them, and both.
template <class Sample>
struct BasicHpelPlanes {
  BasicPlaneView<Sample> first;
  int plane_bytes;

  /// From the first plane's origin, which is aligned.
  constexpr int offset_of(int plane, int x, int y) const {
    return plane * plane_bytes + y * first.pitch + x;
  }

  template <std::same_as<const Sample> Const>
  constexpr operator BasicHpelPlanes<Const>() const {
    return {first, plane_bytes};
  }
};

using HpelPlanes = BasicHpelPlanes<uint8_t>;
using ConstHpelPlanes = BasicHpelPlanes<const uint8_t>;

inline HpelPlanes take_hpel_planes(Arena& arena, MbGrid grid) {
  const PlaneView first =
      take_plane(arena, 16 * grid.mb_width, 16 * grid.mb_height, reference_padding, 4);
  return {first, first.pitch * (16 * grid.mb_height + 2 * reference_padding)};
}

/// The one picture that P macroblocks are predicted from.
struct ReferencePicture {
  ConstHpelPlanes luma;
  ConstPlaneView chroma[2];  ///< These have no padding.
};

}  // namespace fl::h264
