#include "format/image.hpp"

#include "base/error.hpp"

namespace fl {

PlaneExtent ImageSpec::extent(int plane) const {
  const auto width = static_cast<size_t>(size.width);
  if (format->family == Family::yuv422) return {(width + 1) / 2 * 4, size.height};
  if (plane == 0 || format->family != Family::yuv420) {
    return {format->samples.bytes_for(width * format->channels), size.height};
  }
  const size_t channels = format->planes == 2 ? 2 : 1;
  return {format->samples.bytes_for((width + 1) / 2 * channels), (size.height + 1) / 2};
}

Size ImageSpec::chroma_size() const {
  return {format->ycbcr() ? (size.width + 1) / 2 : size.width,
          format->family == Family::yuv420 ? (size.height + 1) / 2 : size.height};
}

ImageSpec with_usual_matrix(ImageSpec spec) {
  if (spec.format->family == Family::yuv422 && spec.colour.origin == MatrixOrigin::preset) {
    spec.colour = spec.colour.with_matrix(Matrix::bt601);
  }
  return spec;
}

void validate(const ImageSpec& spec) {
  const auto [width, height] = spec.size;
  if (width < 1 || height < 1) {
    fail(Fault::argument, "the size {}x{} is empty; width and height must be positive", width,
         height);
  }
  if (spec.format->family == Family::array) {
    constexpr size_t largest = size_t{1} << 40;
    if (spec.extent(0).row_bytes > largest / height) {
      fail(Fault::argument, "{} is over the limit of {} bytes", describe(spec), largest);
    }
  } else if (width > max_picture_side || height > max_picture_side) {
    fail(Fault::argument, "the size {0}x{1} is over the limit of {2}x{2}", width, height,
         max_picture_side);
  }
}

std::string describe(const ImageSpec& spec) {
  return fmt::format("{}x{} {}", spec.size.width, spec.size.height, spec.format->name);
}

Planes planes_from(const PixelFormat& format, Planes planes, Point origin) {
  const ImageSpec skipped{&format, {origin.x, origin.y}};
  for (int i = 0; i < format.planes; ++i) {
    const auto [row_bytes, rows] = skipped.extent(i);
    planes[i].data = planes[i].row(rows) + row_bytes;
  }
  return planes;
}

bool Image::continuous() const {
  const uint8_t* next = planes[0].data;
  for (int i = 0; i < spec.format->planes; ++i) {
    const auto [row_bytes, rows] = spec.extent(i);
    if (!next || planes[i].data != next || (rows > 1 && planes[i].pitch != row_bytes)) return false;
    next += row_bytes * rows;
  }
  return true;
}

}  // namespace fl
