#pragma once

#include <array>

#include "base/host_device.hpp"
#include "develop/options.hpp"

namespace fl {

using Rgb = std::array<float, 3>;

/// The black level and the white level, in the source's sample values, and the WB gains.
struct Levels {
  float black;
  float white;
  Rgb gains;
};

/// Levels in the form that kernels apply: a sample of colour c becomes
/// `sample * factor[c] + offset[c]`, clipped to 0 to 1. Clipping after the WB gains keeps the
/// pixels that saturate the sensor white.
struct Balance {
  Rgb factor;
  Rgb offset;

  FL_HOST_DEVICE static Balance of(const Levels& levels) {
    Balance balance{};
    for (int c = 0; c < 3; ++c) {
      balance.factor[c] = levels.gains[c] / (levels.white - levels.black);
      balance.offset[c] = -levels.black * balance.factor[c];
    }
    return balance;
  }
};

/// What AE and AWB chose for one frame. Values that are not automatic are the look's own.
struct MeterReading {
  Levels levels;
  Balance balance;
};

/// The largest sample value, which is the white level unless a look gives another.
inline float full_scale(const PixelFormat& format) {
  return format.sample_kind == SampleKind::floating ? 1 : format.samples.largest();
}

/// The least distance from the black level up to the white level that a look may state.
inline float min_level_range(const PixelFormat& format) {
  return full_scale(format) / (1 << 16);
}

/// No black or white level is above this, even for floats, which may hold 32-bit integers.
inline constexpr float max_level = 0x1p32F;

/// WB gains run from its reciprocal up to this.
inline constexpr float max_wb_gain = 1024;

/// What the look states, before anything is measured. The gains are 1 under AWB, and for mono.
Levels stated_levels(const PixelFormat& source, const Look& look);

/// Levels that a look may state for this format, and that give the Balance of `measured`.
///
/// AE can put the white level where a look cannot: above the largest sample, so that the WB gains
/// clip no channel, or for signed floats at or below 0. It is then moved into range, and all three
/// gains are scaled to make up for that.
Levels as_options(const Levels& measured, const PixelFormat& source);

}  // namespace fl
