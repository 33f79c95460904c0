#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "format/colour.hpp"
#include "format/pixel_format.hpp"

namespace fl {

inline constexpr int max_picture_side = 32768;
inline constexpr int max_planes = 3;
/// CUDA's limit for a pitched copy. It also lets kernels hold a pitch in 32 bits.
inline constexpr size_t max_pitch = INT32_MAX;

struct Size {
  int width = 0;
  int height = 0;

  /// The largest size within this one that 4:2:0 video can have.
  Size even() const { return {width & ~1, height & ~1}; }
  bool operator==(const Size&) const = default;
};

struct Point {
  int x = 0;
  int y = 0;

  bool operator==(const Point&) const = default;
};

struct Rectangle {
  Point origin;
  Size size;

  bool operator==(const Rectangle&) const = default;
};

/// Whether the part has pixels, and all are in an image of that size.
constexpr bool lies_within(Rectangle part, Size whole) {
  const auto [origin, size] = part;
  return origin.x >= 0 && origin.y >= 0 && size.width > 0 && size.height > 0 &&
         size.width <= whole.width - origin.x && size.height <= whole.height - origin.y;
}

/// The part of a plane that holds pixels.
struct PlaneExtent {
  size_t row_bytes;
  int rows;
};

/// What an image holds, wherever it is.
struct ImageSpec {
  const PixelFormat* format = nullptr;
  Size size{};
  Colour colour{};

  PlaneExtent extent(int plane) const;

  /// The size of the second and the third component. Only YCbCr has fewer samples there.
  Size chroma_size() const;

  bool same_shape(const ImageSpec& other) const {
    return format == other.format && size == other.size;
  }
  bool operator==(const ImageSpec&) const = default;
};

/// YUYV and UYVY are BT.601 unless something says otherwise, as webcams send them and as V4L2,
/// OpenCV and FFmpeg take them.
ImageSpec with_usual_matrix(ImageSpec spec);

/// Throws unless the size is within the limits of the format.
void validate(const ImageSpec& spec);

/// Such as "2064x1544 bggr8".
std::string describe(const ImageSpec& spec);

struct Plane {
  uint8_t* data = nullptr;
  size_t pitch = 0;
  void* array = nullptr;  ///< A CUDA array, in place of `data` and `pitch`. Only copies take one.

  constexpr uint8_t* row(int y) const { return data + static_cast<size_t>(y) * pitch; }
};

using Planes = std::array<Plane, max_planes>;

/// The planes of the part of an image that starts at `origin`.
Planes planes_from(const PixelFormat& format, Planes planes, Point origin);

/// Pixels at known addresses. It owns nothing.
struct Image {
  ImageSpec spec;
  Planes planes;

  /// Whether the rows and planes follow one another without a gap.
  bool continuous() const;
};

}  // namespace fl
