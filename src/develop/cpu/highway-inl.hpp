// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_HIGHWAY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_HIGHWAY_INL
#undef FL_CPU_HIGHWAY_INL
#else
#define FL_CPU_HIGHWAY_INL
#endif

#include <hwy/highway.h>

// Highway 0.16, which Ubuntu 22.04 has, lacks these. Compilers vectorise the loops.
#if HWY_MAJOR == 0
HWY_BEFORE_NAMESPACE();
namespace hwy::HWY_NAMESPACE {

/// (a * b + 2^14) >> 15.
template <class V>
HWY_INLINE V MulFixedPoint15(V a, V b) {
  const DFromV<V> tag;
  const RebindToUnsigned<DFromV<V>> bits;
  const auto rounded = ShiftRight<1>(ShiftRight<14>(BitCast(bits, a * b)) + Set(bits, 1));
  return ShiftLeft<1>(MulHigh(a, b)) + BitCast(tag, rounded);
}

template <class D, class... V>
HWY_INLINE void load_interleaved(D tag, const TFromD<D>* from, V&... vectors) {
  constexpr size_t count = sizeof...(V);
  TFromD<D> apart[count][MaxLanes(D())];
  for (size_t lane = 0; lane < Lanes(tag); ++lane) {
    for (size_t i = 0; i < count; ++i) apart[i][lane] = from[lane * count + i];
  }
  size_t i = 0;
  ((vectors = LoadU(tag, apart[i++])), ...);
}

template <class D, class V>
HWY_INLINE void LoadInterleaved3(D tag, const TFromD<D>* from, V& a, V& b, V& c) {
  load_interleaved(tag, from, a, b, c);
}

template <class D, class V>
HWY_INLINE void LoadInterleaved4(D tag, const TFromD<D>* from, V& a, V& b, V& c, V& d) {
  load_interleaved(tag, from, a, b, c, d);
}

template <class D, class V>
HWY_INLINE void StoreInterleaved2(V a, V b, D tag, TFromD<D>* to) {
  TFromD<D> apart[2][MaxLanes(D())];
  StoreU(a, tag, apart[0]);
  StoreU(b, tag, apart[1]);
  for (size_t lane = 0; lane < Lanes(tag); ++lane) {
    to[2 * lane] = apart[0][lane];
    to[2 * lane + 1] = apart[1][lane];
  }
}

}  // namespace hwy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
