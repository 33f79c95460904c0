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
  return static_cast<uint8_t>(clamp(value, 0, 255));
}

/// Rounded down, which is the position of the highest set bit.
FL_CODE int log2_of(uint32_t value) {
#ifdef __CUDACC__
  return 31 - __clz(static_cast<int>(value));
#else
  return 31 - std::countl_zero(value);
#endif
}

FL_CODE int highest_bit(uint64_t value) {
  return value >> 32 != 0 ? 32 + log2_of(value >> 32) : log2_of(value);
}

FL_CODE int lowest_bit(uint64_t value) {
#ifdef __CUDACC__
  return __ffsll(static_cast<long long>(value)) - 1;
#else
  return std::countr_zero(value);
#endif
}

FL_CODE int count_bits(uint64_t value) {
#ifdef __CUDACC__
  return __popcll(value);
#else
  return std::popcount(value);
#endif
}

}  // namespace fl::compute
