#pragma once

#include "develop/component.hpp"
#include "develop/stages.hpp"

namespace fl {

/// Reads single pixels of an image in any format, as RGB. It does not demosaic.
struct Sampler {
  Family family;  ///< Grey floats count as RGB, whose three components are the same.
  Size size;
  SampleLayout samples;
  CfaPattern cfa;
  std::array<Component, 3> components;
  ChromaShares horizontal;
  ChromaShares vertical;
  std::array<std::array<float, 4>, 3> to_rgb{};  ///< For YCbCr: three weights and an offset.

  explicit Sampler(const Image& image);

  /// In sample values. A CFA image gives the colours of the 2x2 cell that the pixel is in.
  FL_HOST_DEVICE Rgb at(int x, int y) const {
    if (family == Family::bayer) {
      return cell_at(x, y, [this](int column, int row) { return raw_at(column, row); });
    }
    if (family == Family::mono) {
      const float grey = raw_at(x, y);
      return {grey, grey, grey};
    }
    if (family == Family::rgb) {
      return {components[0].at(x, y), components[1].at(x, y), components[2].at(x, y)};
    }
    const float luma = components[0].at(x, y);
    const float cb = chroma_at(1, x, y);
    const float cr = chroma_at(2, x, y);
    Rgb rgb{};
    for (int c = 0; c < 3; ++c) {
      rgb[c] = to_rgb[c][0] * luma + to_rgb[c][1] * cb + to_rgb[c][2] * cr + to_rgb[c][3];
    }
    return rgb;
  }

  /// The colours of one 2x2 cell of a CFA, with its two greens averaged. `raw(x, y)` reads a
  /// sample.
  template <class Raw>
  FL_HOST_DEVICE Rgb cell_at(int x, int y, Raw raw) const {
    const int red_x = std::min(x & ~1, (size.width & ~1) - 2) + cfa.red_x;
    const int red_y = std::min(y & ~1, (size.height & ~1) - 2) + cfa.red_y;
    return {raw(red_x, red_y), (raw(red_x ^ 1, red_y) + raw(red_x, red_y ^ 1)) / 2,
            raw(red_x ^ 1, red_y ^ 1)};
  }

  /// For upsampling chroma along one axis: the second chroma sample that a pixel is interpolated
  /// from, and its weight.
  struct Neighbour {
    int index;
    float share;
  };
  FL_HOST_DEVICE static Neighbour neighbour(int index, int side, ChromaShares shares) {
    return index % 2 == 0
               ? Neighbour{std::max(index / 2 - 1, 0), 0.25F * shares.before}
               : Neighbour{std::min(index / 2 + 1, (side - 1) / 2), 0.25F * shares.after};
  }

 private:
  FL_HOST_DEVICE float raw_at(int x, int y) const {
    return static_cast<float>(read_sample(samples, components[0].plane.row(y), x));
  }

  FL_HOST_DEVICE float chroma_at(int c, int x, int y) const {
    const Neighbour column = neighbour(x, size.width, horizontal);
    const auto along = [&](int at) {
      const float own = components[c].at(x / 2, at);
      return own + column.share * (components[c].at(column.index, at) - own);
    };
    if (family == Family::yuv422) return along(y);
    const Neighbour row = neighbour(y, size.height, vertical);
    const float own = along(y / 2);
    return own + row.share * (along(row.index) - own);
  }
};

}  // namespace fl
