// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_FLOATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_FLOATS_INL
#undef FL_CPU_GENERAL_FLOATS_INL
#else
#define FL_CPU_GENERAL_FLOATS_INL
#endif

#include "develop/cpu/general/line.hpp"
#include "develop/cpu/highway-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Integers = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

HWY_INLINE int lanes() {
  return static_cast<int>(hn::Lanes(Floats()));
}

HWY_INLINE Vector splat(float value) {
  return hn::Set(Floats(), value);
}

HWY_INLINE Vector load(const float* values) {
  return hn::LoadU(Floats(), values);
}

HWY_INLINE void store(Vector values, float* to) {
  hn::StoreU(values, Floats(), to);
}

template <class V>
HWY_INLINE V clip(V values) {
  const hn::DFromV<V> tag;
  return hn::Min(hn::Max(values, hn::Zero(tag)), hn::Set(tag, 1));
}

/// `weights[0] * a + weights[1] * b + weights[2] * c + offset`.
HWY_INLINE Vector mix(const std::array<float, 3>& weights, Vector a, Vector b, Vector c,
                      float offset = 0) {
  const Vector first = hn::MulAdd(splat(weights[0]), a, splat(offset));
  return hn::MulAdd(splat(weights[2]), c, hn::MulAdd(splat(weights[1]), b, first));
}

}  // namespace fl::cpu::HWY_NAMESPACE::general
HWY_AFTER_NAMESPACE();

#endif
