#pragma once

// The constants of `Demosaic::best`, the algorithm that reference/best.cpp defines. They are round
// values, chosen by comparing scores on the Kodak and McMaster pictures.

namespace fl::best {

/// The radius, in pixels, of the CFA samples that each step's result depends on.
inline constexpr int differences_radius = 2;
inline constexpr int weights_radius = 4;
inline constexpr int green_radius = 6;
inline constexpr int opposite_radius = 9;
inline constexpr int radius = 10;

/// Added to divisors, to keep quotients finite in black areas. It is one LSB at 14 bits.
inline constexpr float epsilon = 1.0F / 16384;

// The next two are fractions of the local brightness. So a dim exposure is treated as a bright one
// is, and neither can amplify float32's rounding, which is relative too.

/// Roughness below this does not favour a direction.
inline constexpr float min_roughness = 1.0F / 64;

/// Where the contrast is below this, the fitted slope of red or blue against green stays near 1.
inline constexpr float min_contrast = 1.0F / 4;

}  // namespace fl::best
