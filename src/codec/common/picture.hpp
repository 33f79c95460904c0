#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "codec/common/namespace.hpp"
#include "compute/arena.hpp"
#include "compute/packed.hpp"

namespace fl::codec {

inline constexpr int longest_side = 8192;

/// A picture's size in macroblocks of 16x16 luma samples.
struct MbGrid {
  int mb_width;
  int mb_height;

  static constexpr MbGrid covering(int width, int height) {
    return {(width + 15) / 16, (height + 15) / 16};
  }

  constexpr int mb_count() const { return mb_width * mb_height; }
  constexpr int index(int mb_x, int mb_y) const { return mb_y * mb_width + mb_x; }
  FL_CODE int x_of(int index) const { return index - y_of(index) * mb_width; }
  FL_CODE int y_of(int index) const { return small_quotient(index, mb_width); }
};

template <class Sample>
struct BasicPlaneView {
  Sample* origin;
  int pitch;

  constexpr Sample* at(int x, int y) const { return origin + (y * pitch + x); }

  template <std::same_as<const Sample> Const>
  constexpr operator BasicPlaneView<Const>() const {
    return {origin, pitch};
  }
};

using PlaneView = BasicPlaneView<uint8_t>;
using ConstPlaneView = BasicPlaneView<const uint8_t>;

/// Y, Cb and Cr in 4:2:0, a whole number of macroblocks wide and high.
template <class Sample>
struct BasicPictureView {
  BasicPlaneView<Sample> planes[3];

  constexpr const BasicPlaneView<Sample>& operator[](int plane) const { return planes[plane]; }

  template <std::same_as<const Sample> Const>
  constexpr operator BasicPictureView<Const>() const {
    return {{planes[0], planes[1], planes[2]}};
  }
};

using PictureView = BasicPictureView<uint8_t>;
using ConstPictureView = BasicPictureView<const uint8_t>;

/// The encoder's input, of any even size. Beyond its last row and column, those are repeated.
struct Nv12View {
  int width;
  int height;
  ConstPlaneView luma;
  ConstPlaneView chroma;  ///< Cb and Cr, interleaved.

  FL_CODE Four luma_at(int x, int y) const {
    return fetch(luma.at(0, std::min(y, height - 1)), x, 1);
  }

  /// Two pairs. `x` counts bytes.
  FL_CODE Four chroma_at(int x, int y) const {
    return fetch(chroma.at(0, std::min(y, height / 2 - 1)), x, 2);
  }

  FL_CODE Four fetch(const uint8_t* line, int x, int channels) const {
    if (x + 8 <= width) return load_four(line + x);
    return gather_four(
        [&](int i) { return line[std::min(x + i, width - channels + i % channels)]; });
  }
};

/// The first of `count` planes that follow each other, each with `padding` samples all round.
inline PlaneView take_plane(Arena& arena, int width, int height, int padding = 0, int count = 1) {
  const int pitch = width + 2 * padding;
  constexpr size_t overread = 16;  // See load_four().
  auto* const first =
      arena.take<uint8_t>(size_t{1} * pitch * (height + 2 * padding) * count + overread);
  return {first ? first + padding * pitch + padding : nullptr, pitch};
}

inline PictureView take_picture(Arena& arena, MbGrid grid) {
  const auto take = [&](int side) {
    return take_plane(arena, side * grid.mb_width, side * grid.mb_height);
  };
  return {{take(16), take(8), take(8)}};
}

}  // namespace fl::codec
