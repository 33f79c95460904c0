#include "input/pictures/float_levels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "develop/levels.hpp"

namespace fl {

void FloatLevels::include(const Image& image) {
  const auto [row_bytes, rows] = image.spec.extent(0);
  for (int y = 0; y < rows; ++y) {
    for (size_t at = 0; at < row_bytes; at += sizeof(float)) {
      float sample = 0;
      std::memcpy(&sample, image.planes[0].row(y) + at, sizeof sample);
      // NaN, infinities and huge numbers stand for missing samples.
      if (!(std::abs(sample) <= max_level)) continue;
      lowest_ = std::min(lowest_, sample);
      highest_ = std::max(highest_, sample);
    }
  }
}

void FloatLevels::include(const Look& look) {
  lowest_ = std::min(lowest_, look.black);
  highest_ = std::max(highest_, look.white);
}

void FloatLevels::set_in(Look& look) const {
  const auto whole = [](float value) { return static_cast<uint64_t>(std::ceil(value)); };
  constexpr float overshoot = 1.0625F;  // As from ringing.
  const bool beyond_one = highest_ > overshoot;
  const auto full_scale = static_cast<float>(std::bit_ceil(whole(highest_) + 1) - 1);
  look.white = beyond_one ? std::min(full_scale, max_level) : 0;
  // A little below zero is the noise of black.
  const bool is_signed = -lowest_ > std::max(look.white, 1.0F) / 8;
  look.black = is_signed ? -static_cast<float>(std::bit_ceil(whole(-lowest_))) : 0;
}

std::vector<int64_t> spread_over(int64_t count, int64_t most) {
  std::vector<int64_t> indices(std::min(count, std::max<int64_t>(most, 2)));
  for (int64_t i = 1; i < std::ssize(indices); ++i) {
    indices[i] = i * (count - 1) / (std::ssize(indices) - 1);
  }
  return indices;
}

}  // namespace fl
