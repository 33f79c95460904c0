// The arithmetic of `Demosaic::best` for a vector of pixels of one CFA colour; reference/best.cpp
// explains it. Fields are seen through windows: `field(dx, dy)` holds the values that far from the
// pixels.

// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_BEST_STEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_BEST_STEPS_INL
#undef FL_CPU_GENERAL_BEST_STEPS_INL
#else
#define FL_CPU_GENERAL_BEST_STEPS_INL
#endif

#include "develop/best_constants.hpp"
#include "develop/cpu/general/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general::best {

using namespace fl::best;

template <class Window>
struct Transposed {
  Window window;

  HWY_INLINE Vector operator()(int dx, int dy) const { return window(dy, dx); }
};

/// Exchanges a window's axes, so that each step is written for rows only.
template <class Window>
HWY_INLINE Transposed<Window> transposed(Window window) {
  return {window};
}

template <class Mosaic>
HWY_INLINE Vector difference(Mosaic mosaic) {
  const Vector sample = mosaic(0, 0);
  const Vector other = splat(0.5F) * (mosaic(-1, 0) + mosaic(1, 0));
  const Vector own = hn::MulAdd(splat(0.25F), mosaic(-2, 0) + mosaic(2, 0), splat(0.5F) * sample);
  const Vector share = hn::Min((other + splat(epsilon)) / (own + splat(epsilon)), splat(1));
  return hn::MulAdd(share, sample - own, other - sample);
}

HWY_INLINE Vector one_two_one(Vector before, Vector middle, Vector after) {
  return hn::MulAdd(splat(2), middle, before + after);
}

/// Sixteen times the binomial mean over 3x3 pixels.
template <class Window>
HWY_INLINE Vector binomial_sum(Window value) {
  return one_two_one(one_two_one(value(-1, -1), value(0, -1), value(1, -1)),
                     one_two_one(value(-1, 0), value(0, 0), value(1, 0)),
                     one_two_one(value(-1, 1), value(0, 1), value(1, 1)));
}

/// The part of the roughness that is the same for both axes, on the scale of `binomial_sum`.
template <class Mosaic>
HWY_INLINE Vector roughness_floor(Mosaic mosaic) {
  return hn::MulAdd(splat(min_roughness), binomial_sum(mosaic), splat(16 * epsilon));
}

template <class Differences>
struct Changes {
  Differences differences;

  HWY_INLINE Vector operator()(int dx, int dy) const {
    return hn::Abs(differences(dx + 1, dy) - differences(dx - 1, dy));
  }
};

template <class Differences>
HWY_INLINE Vector weight(Differences differences, Vector floor) {
  const Vector roughness = floor + binomial_sum(Changes<Differences>{differences});
  return splat(1) / (roughness * roughness);
}

/// A value for each of a pixel's sides.
struct Sides {
  Vector left, right, up, down;
};

/// From the pixels at `distance`, in a field for the rows and one for the columns.
template <class Horizontal, class Vertical>
HWY_INLINE Sides sides(Horizontal horizontal, Vertical vertical, int distance = 1) {
  return {horizontal(-distance, 0), horizontal(distance, 0), vertical(0, -distance),
          vertical(0, distance)};
}

HWY_INLINE Vector mean(const Sides& values, const Sides& weights) {
  return (hn::MulAdd(values.left, weights.left, values.right * weights.right) +
          hn::MulAdd(values.up, weights.up, values.down * weights.down)) /
         ((weights.left + weights.right) + (weights.up + weights.down));
}

/// Five times the smoothed difference on one side.
template <class Differences>
HWY_INLINE Vector towards(Differences differences, int side) {
  return hn::MulAdd(splat(2), differences(0, 0) - differences(side, 0), differences(2 * side, 0));
}

template <class Differences>
HWY_INLINE Vector green_at(Vector sample, Differences horizontal, Differences vertical,
                           const Sides& weights) {
  const Sides fivefold{towards(horizontal, -1), towards(horizontal, 1),
                       towards(transposed(vertical), -1), towards(transposed(vertical), 1)};
  return clip(hn::MulAdd(splat(0.2F), mean(fivefold, weights), sample));
}

/// Blue at a red sample, or red at a blue one.
struct Opposite {
  Vector value;
  Vector slope;
};

/// One colour at a diagonal neighbour of the pixel, and the differences from there to the next
/// diagonal neighbour and to the samples two pixels further out.
struct Corner {
  Vector value, to_next, outward_x, outward_y;
};

template <class Window>
HWY_INLINE Corner corner_of(Window colour, int x, int y) {
  const Vector value = colour(x, y);
  return {value, colour(-y, x) - value, colour(3 * x, y) - value, colour(x, 3 * y) - value};
}

HWY_INLINE Vector add_products(Vector sum, const Corner& a, const Corner& b) {
  sum = hn::MulAdd(a.to_next, b.to_next, sum);
  sum = hn::MulAdd(a.outward_x, b.outward_x, sum);
  return hn::MulAdd(a.outward_y, b.outward_y, sum);
}

/// Four times the corner's share of the interpolated value.
HWY_INLINE Vector sharpened(const Corner& corner) {
  return hn::NegMulAdd(splat(0.125F), corner.outward_x + corner.outward_y, corner.value);
}

template <class Mosaic, class Green>
HWY_INLINE Opposite opposite_at(Mosaic mosaic, Green green) {
  Vector covariance = splat(0);
  Vector variance = splat(0);
  Vector brightness = splat(0);
  Vector opposite_sum = splat(0);
  Vector green_sum = splat(0);
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const int x = i % 2 * 2 - 1;
    const int y = i / 2 * 2 - 1;
    const Corner of_opposite = corner_of(mosaic, x, y);
    const Corner of_green = corner_of(green, x, y);
    covariance = add_products(covariance, of_opposite, of_green);
    variance = add_products(variance, of_green, of_green);
    brightness += of_opposite.value + of_green.value;
    opposite_sum += sharpened(of_opposite);
    green_sum += sharpened(of_green);
  }
  const Vector contrast = hn::MulAdd(splat(min_contrast / 8), brightness, splat(epsilon));
  const Vector prior = contrast * contrast;
  const Vector slope = clip((covariance + prior) / (variance + prior));
  const Vector detail = hn::NegMulAdd(splat(0.25F), green_sum, green(0, 0));
  return {clip(hn::MulAdd(slope, detail, splat(0.25F) * opposite_sum)), slope};
}

/// Red or blue at a green sample, from that colour's values at the four neighbours. `detail` is the
/// sample minus the weighted mean of green at those neighbours.
HWY_INLINE Vector beside_green(const Sides& colour, const Sides& weights, Vector slope,
                               Vector detail) {
  return clip(hn::MulAdd(slope, detail, mean(colour, weights)));
}

}  // namespace fl::cpu::HWY_NAMESPACE::general::best
HWY_AFTER_NAMESPACE();

#endif
