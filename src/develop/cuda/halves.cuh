#pragma once

#include <cuda_fp16.h>

#include <cstdint>

/// Helpers for pairs of half-precision floats, which are precise enough for 8-bit targets.
namespace fl::cuda {

__device__ __forceinline__ __half2 as_pair(uint32_t bits) {
  return reinterpret_cast<const __half2&>(bits);
}

__device__ __forceinline__ uint32_t bits_of(__half2 pair) {
  return reinterpret_cast<const uint32_t&>(pair);
}

__device__ __forceinline__ __half2 both(float value) {
  return __float2half2_rn(value);
}

/// Picks four of the eight bytes in `low` and `high`, one for each hexadecimal digit of `selector`.
__device__ __forceinline__ __half2 pick(uint32_t low, uint32_t high, uint32_t selector) {
  return as_pair(__byte_perm(low, high, selector));
}

/// Turns 0 to 1 into a rounded 8-bit sample in the low byte of each half. Halves from 1024 up are
/// spaced 1 apart, so adding 1024 does the rounding.
__device__ __forceinline__ uint32_t to_bytes(__half2 pair) {
  return bits_of(__hfma2(pair, both(255), both(1024)));
}

/// The bytes a0 b0 a1 b1 from the to_bytes() of two pairs.
__device__ __forceinline__ uint32_t interleave(uint32_t a, uint32_t b) {
  return __byte_perm(a, b, 0x6240);
}

}  // namespace fl::cuda
