#pragma once

#include <algorithm>
#include <cstdint>

#include "compute/portable.hpp"

/// Updates that several tasks may make to one value. The CPU runs one task at a time.
namespace fl::compute {

/// Returns the value before.
FL_CODE int atomic_add(int& counter, int amount) {
#ifdef __CUDACC__
  return atomicAdd(&counter, amount);
#else
  return (counter += amount) - amount;
#endif
}

/// The sum must stay within 0 to 65535, and the counter lie in an array of whole, aligned words.
FL_CODE void atomic_add(uint16_t& counter, int amount) {
#ifdef __CUDACC__
  const auto half = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(&counter) / 2 % 2);
  atomicAdd(reinterpret_cast<uint32_t*>(&counter - half), static_cast<uint32_t>(amount)
                                                              << 16 * half);
#else
  counter += amount;
#endif
}

FL_CODE void atomic_min(int& least, int value) {
#ifdef __CUDACC__
  atomicMin(&least, value);
#else
  least = std::min(least, value);
#endif
}

FL_CODE void atomic_max(int& most, int value) {
#ifdef __CUDACC__
  atomicMax(&most, value);
#else
  most = std::max(most, value);
#endif
}

FL_CODE void atomic_or(uint32_t& bits, uint32_t more) {
#ifdef __CUDACC__
  atomicOr(&bits, more);
#else
  bits |= more;
#endif
}

FL_CODE void atomic_xor(uint32_t& bits, uint32_t more) {
#ifdef __CUDACC__
  atomicXor(&bits, more);
#else
  bits ^= more;
#endif
}

}  // namespace fl::compute
