// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_VECTORS_INL
#undef FL_CPU_VECTORS_INL
#else
#define FL_CPU_VECTORS_INL
#endif

#include <hwy/cache_control.h>

#include "develop/cpu/highway-inl.hpp"
#include "develop/cpu/plain/strip.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<int16_t, max_lanes>;
using UnsignedWords = hn::RebindToUnsigned<Words>;
using Bytes = hn::Repartition<uint8_t, Words>;
using Vector = hn::Vec<Words>;

HWY_INLINE int lanes() {
  return static_cast<int>(hn::Lanes(Words()));
}

HWY_INLINE Vector splat(int value) {
  return hn::Set(Words(), static_cast<int16_t>(value));
}

HWY_INLINE Vector load(const int16_t* samples) {
  return hn::LoadU(Words(), samples);
}

/// A vector of pixels seen as cells: the even pixel in each low byte, the odd one above it.
HWY_INLINE Vector load_cells(const uint8_t* pixels) {
  return hn::BitCast(Words(), hn::LoadU(Bytes(), pixels));
}

/// The pixels of the even (0) or odd (1) columns.
template <int Parity>
HWY_INLINE Vector column(Vector cells) {
  if constexpr (Parity == 0) return hn::And(cells, splat(0xff));
  return hn::BitCast(Words(), hn::ShiftRight<8>(hn::BitCast(UnsignedWords(), cells)));
}

/// The inverse of column().
HWY_INLINE hn::Vec<Bytes> interleave(Vector even, Vector odd) {
  return hn::BitCast(Bytes(), hn::Or(even, hn::ShiftLeft<8>(odd)));
}

HWY_INLINE Vector clip(Vector samples) {
  return hn::Min(hn::Max(samples, splat(0)), splat(white));
}

/// Prefetches a row that a later strip needs, as the hardware prefetcher finds the pattern too
/// late. Rows that will be written are prefetched too, as a store that misses the cache holds up
/// the stores into the strip. The row may lie beyond the image, which is harmless.
class Prefetcher {
 public:
  Prefetcher(const uint8_t* row, size_t pitch)
      : address_(reinterpret_cast<uintptr_t>(row) + rows_ahead * pitch) {}

  /// Call it in each iteration, with the offset being worked on. A burst of prefetches would stall.
  HWY_INLINE void fetch(size_t offset, size_t bytes = 1) const {
    for (size_t i = 0; i < bytes; i += cache_line)
      hwy::Prefetch(reinterpret_cast<const uint8_t*>(address_ + offset + i));
  }

 private:
  static constexpr size_t rows_ahead = 4;
  static constexpr size_t cache_line = 64;

  uintptr_t address_;
};

/// The sum of three vectors, each times its Q15 weight.
HWY_INLINE Vector mix(const std::array<int16_t, 3>& weights, Vector a, Vector b, Vector c) {
  return hn::MulFixedPoint15(a, splat(weights[0])) + hn::MulFixedPoint15(b, splat(weights[1])) +
         hn::MulFixedPoint15(c, splat(weights[2]));
}

}  // namespace fl::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
