#pragma once

#include <array>
#include <cstring>

#include "develop/half.hpp"
#include "format/image.hpp"

namespace fl {

enum class SampleType { u8, u16, u16_big_endian, f16, f32 };

/// One channel of an RGB or YCbCr image, whether it shares its plane or not.
struct Component {
  Plane plane;
  int step;  ///< In samples, from one pixel to the next.
  SampleType type;
  int shift;

  FL_HOST_DEVICE float at(int x, int y) const {
    const int bytes = type == SampleType::u8 ? 1 : type == SampleType::f32 ? 4 : 2;
    const uint8_t* const sample = plane.row(y) + x * step * bytes;
    if (type == SampleType::u8) return sample[0];
    if (type == SampleType::u16_big_endian) return static_cast<float>(sample[0] << 8 | sample[1]);
    if (type == SampleType::f32) {
      float value = 0;
      std::memcpy(&value, sample, sizeof value);
      return value;
    }
    const auto word = static_cast<uint16_t>(sample[1] << 8 | sample[0]);
    return type == SampleType::f16 ? from_half(word) : static_cast<float>(word >> shift);
  }

  /// For integer samples in native order.
  FL_HOST_DEVICE void set(int x, int y, int value) const {
    if (type == SampleType::u8) {
      plane.row(y)[x * step] = static_cast<uint8_t>(value);
    } else {
      const auto word = static_cast<uint16_t>(value << shift);
      std::memcpy(plane.row(y) + 2 * x * step, &word, sizeof word);
    }
  }
};

/// R, G and B, or Y, Cb and Cr. For a mosaic or grey, all three are its one plane.
std::array<Component, 3> components_of(const Image& image);

}  // namespace fl
