#pragma once

// The arithmetic of `Demosaic::best` at one pixel; reference/best.cpp explains it. Fields are seen
// through windows: `field(dx, dy)` is the value that far from the pixel.

#include "develop/best_constants.hpp"

namespace fl::cuda::general::best {

using namespace fl::best;

/// Exchanges a window's axes, so that each step is written for rows only.
template <class Window>
__device__ __forceinline__ auto transposed(Window window) {
  return [window](int dx, int dy) { return window(dy, dx); };
}

template <class Mosaic>
__device__ __forceinline__ float difference(Mosaic mosaic) {
  const float other = 0.5F * (mosaic(-1, 0) + mosaic(1, 0));
  const float own = 0.5F * mosaic(0, 0) + 0.25F * (mosaic(-2, 0) + mosaic(2, 0));
  const float share = __saturatef(__fdividef(other + epsilon, own + epsilon));
  return share * (mosaic(0, 0) - own) + (other - mosaic(0, 0));
}

/// Sixteen times the binomial mean over 3x3 pixels.
template <class Window>
__device__ __forceinline__ float binomial_sum(Window value) {
  const auto row = [&](int dy) { return value(-1, dy) + 2 * value(0, dy) + value(1, dy); };
  return row(-1) + 2 * row(0) + row(1);
}

/// The part of the roughness that is the same for both axes, on the scale of `binomial_sum`.
template <class Mosaic>
__device__ __forceinline__ float roughness_floor(Mosaic mosaic) {
  return min_roughness * binomial_sum(mosaic) + 16 * epsilon;
}

template <class Differences>
__device__ __forceinline__ float weight(Differences differences, float floor) {
  const float roughness = floor + binomial_sum([&](int dx, int dy) {
                            return fabsf(differences(dx + 1, dy) - differences(dx - 1, dy));
                          });
  return __fdividef(1, roughness * roughness);
}

/// A value for each of a pixel's sides.
struct Sides {
  float left, right, up, down;

  /// From the pixels at `distance`, in a field for the rows and one for the columns.
  template <class Horizontal, class Vertical>
  __device__ __forceinline__ static Sides of(Horizontal horizontal, Vertical vertical,
                                             int distance = 1) {
    return {horizontal(-distance, 0), horizontal(distance, 0), vertical(0, -distance),
            vertical(0, distance)};
  }

  __device__ __forceinline__ float mean(const Sides& weights) const {
    return __fdividef(
        left * weights.left + right * weights.right + up * weights.up + down * weights.down,
        weights.left + weights.right + weights.up + weights.down);
  }
};

template <class Differences>
__device__ __forceinline__ float green_at(float sample, Differences horizontal,
                                          Differences vertical, const Sides& weights) {
  const auto towards = [](auto differences, int side) {
    return 2 * (differences(0, 0) - differences(side, 0)) + differences(2 * side, 0);
  };
  const Sides fivefold{towards(horizontal, -1), towards(horizontal, 1),
                       towards(transposed(vertical), -1), towards(transposed(vertical), 1)};
  return __saturatef(sample + 0.2F * fivefold.mean(weights));
}

/// Blue at a red sample, or red at a blue one.
struct Opposite {
  float value;
  float slope;
};

template <class Mosaic, class Green>
__device__ __forceinline__ Opposite opposite_at(Mosaic mosaic, Green green) {
  // In each pair, x is the opposite colour and y is green.
  float2 moments{};  // The covariance with green, and green's variance.
  float2 corners{};
  float2 outwards{};
  const auto step = [&](int x, int y, int to_x, int to_y) {
    const float2 change{mosaic(to_x, to_y) - mosaic(x, y), green(to_x, to_y) - green(x, y)};
    moments = {moments.x + change.x * change.y, moments.y + change.y * change.y};
    return change;
  };
  const auto corner = [&](int x, int y) {
    step(x, y, -y, x);
    const float2 outward_x = step(x, y, 3 * x, y);
    const float2 outward_y = step(x, y, x, 3 * y);
    corners = {corners.x + mosaic(x, y), corners.y + green(x, y)};
    outwards = {outwards.x + outward_x.x + outward_y.x, outwards.y + outward_x.y + outward_y.y};
  };
  corner(1, 1);
  corner(-1, 1);
  corner(-1, -1);
  corner(1, -1);

  const float contrast = min_contrast / 8 * (corners.x + corners.y) + epsilon;
  const float prior = contrast * contrast;
  const float slope = __saturatef(__fdividef(moments.x + prior, moments.y + prior));
  const float2 smooth{corners.x / 4 - outwards.x / 32, corners.y / 4 - outwards.y / 32};
  return {__saturatef(smooth.x + slope * (green(0, 0) - smooth.y)), slope};
}

/// Red or blue at a green sample, from that colour's values at the four neighbours. `detail` is the
/// sample minus the weighted mean of green at those neighbours.
__device__ __forceinline__ float beside_green(const Sides& colour, const Sides& weights,
                                              float slope, float detail) {
  return __saturatef(colour.mean(weights) + slope * detail);
}

}  // namespace fl::cuda::general::best
