#pragma once

#include <algorithm>
#include <array>

#include "develop/job.hpp"
#include "develop/mirror.hpp"

/// The constants that the float32 kernels, on the CPU and the GPU, derive from a look. Their stages
/// are: ROI and flip; black level, white level and WB gains (Balance); demosaic; CCM; OETF; and the
/// conversion to the target's colour space.
namespace fl {

/// Clips to 0 to 1. NaN becomes 0.
FL_HOST_DEVICE float saturate(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return value > 0 ? std::min(value, 1.0F) : 0;
#endif
}

/// Maps the target's pixels to the source's, for the ROI (crop) and the flips. Filters that read
/// beyond the ROI get the source's own pixels, so a crop equals that part of the whole picture.
struct RoiMap {
  Point first;  ///< Where the target's top-left pixel is in the source.
  Point step;   ///< 1 or -1.
  Size source;
  CfaPattern cfa;  ///< After the crop and the flips.

  explicit RoiMap(const DevelopJob& job);

  FL_HOST_DEVICE int column(int x) const { return reflect(first.x + step.x * x, source.width); }
  FL_HOST_DEVICE int row(int y) const { return reflect(first.y + step.y * y, source.height); }
};

/// The stages after the demosaic: the colour correction matrix (CCM), the whitening of saturated
/// pixels, and the gamma curve, or opto-electronic transfer function (OETF).
struct ColourStages {
  /// Pixels start to be whitened when all their channels are this close to saturation.
  static constexpr float whitening_band = 1.0F / 64;

  std::array<Rgb, 3> ccm;
  /// Whether saturated pixels are blended to white. They would otherwise come out tinted when a WB
  /// gain, or the sum of a row of the CCM, is below 1.
  bool whitens;
  Rgb to_saturation;  ///< Factors that bring a saturated channel to 1.
  bool has_oetf;
  Curve oetf;

  explicit ColourStages(const DevelopJob& job);
};

/// The output's colour space conversion (CSC), from RGB in 0 to 1 to the target's channels before
/// rounding: R, G and B, or Y, Cb and Cr, or grey alone.
struct OutputCsc {
  std::array<Rgb, 3> weights{};
  Rgb offset{};
  float largest;  ///< The target's full scale.

  explicit OutputCsc(const DevelopJob& job);
};

}  // namespace fl
