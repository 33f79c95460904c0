#pragma once

#include <algorithm>
#include <array>

#include "develop/job.hpp"
#include "develop/mirror.hpp"

/// A look, as the constants of the CPU's and the GPU's float32 code.
namespace fl {

/// Clips to 0 to 1. NaN becomes 0.
FL_HOST_DEVICE float saturate(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return value > 0 ? std::min(value, 1.0F) : 0;
#endif
}

/// Crop and flip: where each pixel of the target is in the source. Beyond the crop are the source's
/// own pixels, so a crop equals that part of the whole picture.
struct RoiMap {
  Point first;
  Point step;  ///< 1 or -1.
  Size source;
  CfaPattern cfa;  ///< As the target sees it.

  explicit RoiMap(const DevelopJob& job);

  FL_HOST_DEVICE int column(int x) const { return reflect(first.x + step.x * x, source.width); }
  FL_HOST_DEVICE int row(int y) const { return reflect(first.y + step.y * y, source.height); }
};

/// The stages after demosaicing.
struct ColourStages {
  /// Pixels start to be whitened when all their channels are this close to saturation.
  static constexpr float whitening_band = 1.0F / 64;

  std::array<Rgb, 3> ccm;
  /// Whether a saturated pixel needs help to end up white: a gain, or a row's sum, is below 1.
  bool whitens;
  Rgb to_saturation;  ///< Factors that bring a saturated channel to 1.
  bool has_oetf;
  Curve oetf;

  explicit ColourStages(const DevelopJob& job);
};

/// How RGB from 0 to 1 becomes the target's channels, before rounding: R, G and B, or Y, Cb and Cr,
/// or grey alone.
struct OutputCsc {
  std::array<Rgb, 3> weights{};
  Rgb offset{};
  float largest;

  explicit OutputCsc(const DevelopJob& job);
};

}  // namespace fl
