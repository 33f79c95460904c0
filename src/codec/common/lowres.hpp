#pragma once

#include "codec/common/picture.hpp"

namespace fl::codec {

/// The lowres picture is the luma at a quarter of the width and height.
inline constexpr int lowres_scale = 4;

/// It repeats its edges this far, in its own samples.
inline constexpr int lowres_padding = 48;

/// The lowres search gives one mv to each group of 2x2 macroblocks.
struct LowresGrid {
  int width;
  int height;

  constexpr explicit LowresGrid(MbGrid grid)
      : width((grid.mb_width + 1) / 2), height((grid.mb_height + 1) / 2) {}
  constexpr int count() const { return width * height; }
};

inline PlaneView take_lowres(Arena& arena, MbGrid grid) {
  return take_plane(arena, 4 * grid.mb_width, 4 * grid.mb_height, lowres_padding);
}

}  // namespace fl::codec
