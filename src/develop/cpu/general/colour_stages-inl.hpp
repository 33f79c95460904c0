// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_COLOUR_STAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_COLOUR_STAGES_INL
#undef FL_CPU_GENERAL_COLOUR_STAGES_INL
#else
#define FL_CPU_GENERAL_COLOUR_STAGES_INL
#endif

#include "develop/cpu/general/floats-inl.hpp"
#include "develop/stages.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general {

/// Coefficients from the highest power down.
template <size_t N>
HWY_INLINE Vector polynomial(Vector x, const std::array<float, N>& coefficients) {
  Vector sum = splat(coefficients[0]);
  for (size_t i = 1; i < N; ++i) sum = hn::MulAdd(sum, x, splat(coefficients[i]));
  return sum;
}

/// pow() for a positive base, accurate to five parts in a million. It uses Chebyshev fits of log2(1
/// + t) from 0 to 1 and of 2^t from -1/2 to 1/2, which take a third of the work of a full-precision
/// logarithm and exponential.
HWY_INLINE Vector power(Vector base, float exponent) {
  constexpr std::array log2_fit{-0.025123203F, 0.11929824F, -0.27462326F,  0.45552709F,
                                -0.71755787F,  1.4424753F,  2.1237409e-06F};
  constexpr std::array exp2_fit{0.0096760371F, 0.055922036F, 0.24022107F, 0.69312103F, 1.0000001F};
  const Integers integers;
  const auto bits = hn::BitCast(integers, base);
  const auto octave = hn::ShiftRight<23>(bits) - hn::Set(integers, 127);
  const Vector mantissa = hn::BitCast(Floats(), bits - hn::ShiftLeft<23>(octave));
  const Vector log = hn::ConvertTo(Floats(), octave) + polynomial(mantissa - splat(1), log2_fit);

  const Vector scaled = log * splat(exponent);
  const auto whole = hn::NearestInt(scaled);
  const Vector fraction = polynomial(scaled - hn::ConvertTo(Floats(), whole), exp2_fit);
  return hn::BitCast(Floats(), hn::BitCast(integers, fraction) + hn::ShiftLeft<23>(whole));
}

inline void apply_ccm(const ColourStages stages, RgbLine& line, int width) {
  const std::array channels{line[0], line[1], line[2]};
  for (int x = 0; x < width; x += lanes()) {
    const Vector r = load(channels[0] + x);
    const Vector g = load(channels[1] + x);
    const Vector b = load(channels[2] + x);
    Vector whiteness = splat(0);
    if (stages.whitens) {
      const auto [red, green, blue] = stages.to_saturation;
      const Vector least = hn::Min(hn::Min(r * splat(red), g * splat(green)), b * splat(blue));
      whiteness =
          clip(hn::MulAdd(least - splat(1), splat(1 / ColourStages::whitening_band), splat(1)));
    }
    for (int c = 0; c < 3; ++c) {
      const Vector mixed = clip(mix(stages.ccm[c], r, g, b));
      store(hn::MulAdd(splat(1) - mixed, whiteness, mixed), channels[c] + x);
    }
  }
}

inline void apply_oetf(const Curve oetf, float* values, int width) {
  for (int x = 0; x < width; x += lanes()) {
    const Vector v = load(values + x);
    const Vector curved =
        hn::MulAdd(power(v, oetf.exponent), splat(oetf.gain), splat(1 - oetf.gain));
    store(hn::IfThenElse(v < splat(oetf.knee), v * splat(oetf.slope), hn::Min(curved, splat(1))),
          values + x);
  }
}

inline void apply(const ColourStages& stages, RgbLine& line, int width) {
  apply_ccm(stages, line, width);
  for (int c = 0; c < 3 && stages.has_oetf; ++c) apply_oetf(stages.oetf, line[c], width);
}

}  // namespace fl::cpu::HWY_NAMESPACE::general
HWY_AFTER_NAMESPACE();

#endif
