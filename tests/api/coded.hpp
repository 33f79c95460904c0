#pragma once

#include <cstring>
#include <framelane/framelane.hpp>
#include <vector>

/// Images in which each byte tells where it belongs, so that a wrong pitch, origin or row order
/// shows.
namespace testing_support {

using Bytes = std::vector<uint8_t>;

/// Below 64, so that as part of a float it makes no NaN.
inline uint8_t code(int plane, size_t byte, int row) {
  return static_cast<uint8_t>(1 + (plane * 17 + byte * 7 + row * 13) % 61);
}

struct PlaneShape {
  size_t row_bytes;
  int rows;
};

inline std::vector<PlaneShape> shapes_of(const std::string& format, framelane::Size size) {
  const fl_format_info info = framelane::format_info(format);
  std::vector<PlaneShape> shapes(
      info.planes,
      {(size.width + size_t{1}) / 2 * (info.planes == 2 ? 2 : 1), (size.height + 1) / 2});
  shapes[0] = {static_cast<size_t>(size.width) * info.channels * info.sample_bytes, size.height};
  return shapes;
}

/// A rectangle of the coded image, without padding.
inline Bytes coded_bytes(const std::string& format, framelane::Rectangle area,
                         bool flipped = false) {
  const auto shapes = shapes_of(format, {area.width, area.height});
  const auto skipped = shapes_of(format, {area.x, area.y});
  Bytes bytes;
  for (int plane = 0; plane < std::ssize(shapes); ++plane) {
    for (int y = 0; y < shapes[plane].rows; ++y) {
      const int row = skipped[plane].rows + (flipped ? shapes[plane].rows - 1 - y : y);
      for (size_t x = 0; x < shapes[plane].row_bytes; ++x) {
        bytes.push_back(code(plane, skipped[plane].row_bytes + x, row));
      }
    }
  }
  return bytes;
}

inline framelane::Frame coded_frame(const framelane::FrameSpec& spec) {
  Bytes bytes = coded_bytes(spec.format, {0, 0, spec.size.width, spec.size.height});
  framelane::Frame frame(spec);
  framelane::copy(framelane::Frame::wrap({spec.size, spec.format}, {{bytes.data(), 0}}), frame);
  return frame;
}

inline Bytes bytes_of(const framelane::Frame& frame) {
  const framelane::FrameSpec spec = frame.spec();
  size_t count = 0;
  for (const auto [row_bytes, rows] : shapes_of(spec.format, spec.size)) count += row_bytes * rows;
  const auto pixels = frame.continuous(framelane::Memory::host).read();
  return {pixels.data(), pixels.data() + count};
}

/// Whether every 32-bit word of a continuous host frame is `value`.
inline bool all_words_are(const framelane::Frame& frame, uint32_t value) {
  const framelane::FrameSpec spec = frame.spec();
  const auto [row_bytes, rows] = shapes_of(spec.format, spec.size)[0];
  const auto pixels = frame.read();
  return *pixels.as<uint32_t>() == value &&
         std::memcmp(pixels.data(), pixels.data() + 4, row_bytes * rows - 4) == 0;
}

}  // namespace testing_support
