#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

// The coding tools are written once. nvcc compiles them for the GPU alone, and the host's compiler
// for the CPU alone, where they give the same bytes. They use no floating point for that reason.
// Loops are kept from unrolling because the instruction cache limits the larger passes.
#ifdef __CUDACC__
#define FL_CODE __device__ __forceinline__
#define FL_TABLE static __device__ constexpr
#define FL_UNROLL _Pragma("unroll")
#define FL_NO_UNROLL _Pragma("unroll 1")
#else
#define FL_CODE inline
#define FL_TABLE inline constexpr
#define FL_UNROLL
#define FL_NO_UNROLL
#endif

namespace fl::h264 {

/// The threads that work on one item: a warp or a block on the GPU, and one plain loop on the CPU.
///
/// Code between these calls runs on every thread alike and must write nothing that is shared. The
/// tasks of one call must not depend on each other; those of the next call see what they wrote.
template <int Threads>
struct Team {
#ifdef __CUDACC__
  static FL_CODE int member() {
    return Threads == 32 ? threadIdx.x % 32 : threadIdx.x;
  }
  static FL_CODE void meet() {
    Threads == 32 ? __syncwarp() : __syncthreads();
  }
  static constexpr int stride = Threads;
#else
  static int member() {
    return 0;
  }
  static void meet() {}
  static constexpr int stride = 1;
#endif

  template <class Task>
  static FL_CODE void each(int count, Task task) {
    meet();
    FL_NO_UNROLL
    for (int i = member(); i < count; i += stride) task(i);
    meet();
  }

  template <class Task>
  static FL_CODE void once(Task task) {
    each(1, [&](int) { task(); });
  }

  /// `task(warp)` works as a Warp, so that the warps of a block can do different things at once.
  template <class Task>
  static FL_CODE void each_warp(Task task) {
    meet();
    for (int warp = member() / 32; warp < Threads / 32; warp += (stride + 31) / 32) task(warp);
    meet();
  }

  template <class Task>
  static FL_CODE bool any(int count, Task task) {
    bool found = false;
    each(count, [&](int i) { found |= task(i); });
#ifdef __CUDACC__
    found = __syncthreads_or(found);
#endif
    static_assert(Threads > 32);
    return found;
  }

  template <class Task>
  static FL_CODE uint32_t sum(int count, Task task) {
    uint32_t total = 0;
    each(count, [&](int i) { total += task(i); });
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    total = __reduce_add_sync(~0U, total);
#elif defined(__CUDA_ARCH__)
    for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(~0U, total, step);
#endif
    static_assert(Threads == 32);
    return total;
  }

  /// Lays up to 32 things end to end: `length(i)`, then `place(i, start, length)`. Returns the end.
  template <class Length, class Place>
  static FL_CODE int lay_out(int count, Length length, Place place) {
    static_assert(Threads == 32);
    int end = 0;
#ifdef __CUDACC__
    int own = 0;
    each(count, [&](int i) { end = own = length(i); });
    FL_UNROLL
    for (int step = 1; step < 32; step *= 2) {
      const int before = __shfl_up_sync(~0U, end, step);
      if (member() >= step) end += before;
    }
    each(count, [&](int i) { place(i, end - own, own); });
    end = __shfl_sync(~0U, end, 31);
#else
    each(count, [&](int i) {
      const int own = length(i);
      place(i, end, own);
      end += own;
    });
#endif
    return end;
  }

  struct Best {
    int index;
    int cost;
  };

  /// The cheapest of up to 64 choices; of equal ones, the first.
  template <class Cost>
  static FL_CODE Best best(int count, Cost cost) {
    const uint32_t key =
        least(count, [&](int i) { return static_cast<uint32_t>(cost(i)) << 6 | i; });
    return {static_cast<int>(key & 63), static_cast<int>(key >> 6)};
  }

  template <class Task>
  static FL_CODE uint32_t least(int count, Task task) {
    uint32_t value = UINT32_MAX;
    each(count, [&](int i) { value = std::min<uint32_t>(value, task(i)); });
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    value = __reduce_min_sync(~0U, value);
#elif defined(__CUDA_ARCH__)
    for (int step = 16; step > 0; step /= 2)
      value = ::min(value, __shfl_xor_sync(~0U, value, step));
#endif
    static_assert(Threads == 32);
    return value;
  }
};

using Warp = Team<32>;

/// Higher than any real cost, and low enough for Team::best.
inline constexpr int impossible = 1 << 24;

/// Returns the value before.
FL_CODE int atomic_add(int& counter, int amount) {
#ifdef __CUDACC__
  return atomicAdd(&counter, amount);
#else
  return (counter += amount) - amount;
#endif
}

FL_CODE void atomic_min(int& least, int value) {
#ifdef __CUDACC__
  atomicMin(&least, value);
#else
  least = std::min(least, value);
#endif
}

FL_CODE void atomic_or(uint32_t& bits, uint32_t more) {
#ifdef __CUDACC__
  atomicOr(&bits, more);
#else
  bits |= more;
#endif
}

/// Tells other teams that what this one wrote is complete.
FL_CODE void announce(uint8_t& flag) {
#ifdef __CUDACC__
  __threadfence();
#endif
  Warp::once([&] { static_cast<volatile uint8_t&>(flag) = 1; });
}

/// The team that will announce it must already be running.
FL_CODE void await([[maybe_unused]] const uint8_t& flag) {
#ifdef __CUDACC__
  while (static_cast<const volatile uint8_t&>(flag) == 0) __nanosleep(40);
  __threadfence();
#endif
}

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

/// The position of the highest set bit.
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

}  // namespace fl::h264
