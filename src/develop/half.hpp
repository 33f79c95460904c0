#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/host_device.hpp"

/// IEEE 754 half precision, in forms that compilers vectorise.
namespace fl {

/// Infinities and NaNs become large numbers.
FL_HOST_DEVICE float from_half(uint16_t half) {
  const uint32_t bits = (half & 0x8000U) << 16 | (half & 0x7fffU) << 13;
  float scaled = 0;
  std::memcpy(&scaled, &bits, sizeof scaled);
  return scaled * 0x1p112F;
}

/// Rounds to nearest, and to infinity beyond the range.
inline uint16_t to_half(float value) {
  constexpr uint32_t infinity = 0x7c00;
  constexpr uint32_t smallest_normal = 0x400;
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  const auto magnitude = static_cast<int32_t>(bits & 0x7fffffff);
  const int32_t rebiased = ((magnitude + 0xfff + (magnitude >> 13 & 1)) >> 13) - (112 << 10);
  // Floats just above 0.5 have the spacing of subnormal halves, so this addition rounds to one.
  const float aligned = std::fabs(value) + 0.5F;
  uint32_t subnormal = 0;
  std::memcpy(&subnormal, &aligned, sizeof subnormal);
  const uint32_t normal = rebiased < int32_t{infinity} ? rebiased : infinity;
  const uint32_t rounded = rebiased <= int32_t{smallest_normal} ? subnormal & 0x7ff : normal;
  return static_cast<uint16_t>((bits >> 16 & 0x8000) | rounded);
}

}  // namespace fl
