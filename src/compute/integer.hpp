#pragma once

#include <bit>
#include <cstdint>

#include "compute/portable.hpp"

/// Integer arithmetic that is one or two instructions on the GPU.
namespace fl::compute {

FL_CODE int absolute(int value) {
  return value < 0 ? -value : value;
}

FL_CODE int clamp(int value, int low, int high) {
  const int raised = value > low ? value : low;
  return raised < high ? raised : high;
}

FL_CODE uint8_t clip_sample(int value) {
#ifdef __CUDACC__
  return static_cast<uint8_t>(__vimin_s32_relu(value, 255));
#else
  return static_cast<uint8_t>(clamp(value, 0, 255));
#endif
}

/// For a dividend from 0 to 2^20 and a divisor above 0. A GPU has no integer division, and for such
/// numbers its approximate one is exact.
FL_CODE int small_quotient(int dividend, int divisor) {
#ifdef __CUDACC__
  return static_cast<int>(
      __fdividef(static_cast<float>(dividend) + 0.5F, static_cast<float>(divisor)));
#else
  return dividend / divisor;
#endif
}

/// Rounded down, which is the position of the highest set bit.
FL_CODE int log2_of(uint32_t value) {
#ifdef __CUDACC__
  int place;
  asm("bfind.u32 %0, %1;" : "=r"(place) : "r"(value));
  return place;
#else
  return 31 - std::countl_zero(value);
#endif
}

FL_CODE int highest_bit(uint64_t value) {
  return value >> 32 != 0 ? 32 + log2_of(value >> 32) : log2_of(value);
}

/// For 0 the result means nothing.
FL_CODE int lowest_bit(uint32_t value) {
  return log2_of(value & -value);
}

FL_CODE int lowest_bit(uint64_t value) {
  const auto low = static_cast<uint32_t>(value);
  return lowest_bit(low != 0 ? low : static_cast<uint32_t>(value >> 32)) + (low != 0 ? 0 : 32);
}

FL_CODE int count_bits(uint64_t value) {
#ifdef __CUDACC__
  return __popcll(value);
#else
  return std::popcount(value);
#endif
}

}  // namespace fl::compute
