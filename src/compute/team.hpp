#pragma once

#include <algorithm>
#include <cstdint>

#include "compute/atomics.hpp"
#include "compute/integer.hpp"
#include "compute/order.hpp"

namespace fl::compute {

/// The threads that work on one item: a warp or a block on the GPU, and one plain loop on the CPU.
///
/// Code between these calls runs on every thread alike and must write nothing that is shared. The
/// tasks of one call must not depend on each other; those of the next call see what they wrote.
template <int Threads>
struct Team {
#ifdef __CUDACC__
  static FL_CODE int rank() {
    return Threads == 32 ? threadIdx.x % 32 : threadIdx.x;
  }
  static FL_CODE void sync() {
    Threads == 32 ? __syncwarp() : __syncthreads();
  }
#endif

  /// Runs `task(0)` to `task(count - 1)`, in no fixed order.
  template <class Task>
  static FL_CODE void each(int count, Task task) {
#ifdef __CUDACC__
    sync();
    FL_NO_UNROLL
    for (int i = rank(); i < count; i += Threads) task(i);
    sync();
#else
    in_any_order(count, task);
#endif
  }

  template <class Task>
  static FL_CODE void once(Task task) {
    each(1, [&](int) { task(); });
  }

  /// `task(warp)` works as a Warp, so that the warps of a block can do different things at once.
  template <class Task>
  static FL_CODE void each_warp(Task task) {
#ifdef __CUDACC__
    sync();
    for (int warp = rank() / 32; warp < Threads / 32; warp += Threads / 32) task(warp);
    sync();
#else
    in_any_order(Threads / 32, task);
#endif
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

  /// An exclusive scan. It lays up to 32 things end to end: every `length(i)` is found, and then
  /// `place(i, start, length)` is run. Returns the end of the last.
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
      if (rank() >= step) end += before;
    }
    each(count, [&](int i) { place(i, end - own, own); });
    end = __shfl_sync(~0U, end, 31);
#else
    int starts[33] = {};
    each(count, [&](int i) { starts[i + 1] = length(i); });
    for (int i = 0; i < count; ++i) starts[i + 1] = end += starts[i + 1];
    each(count, [&](int i) { place(i, starts[i], starts[i + 1] - starts[i]); });
#endif
    return end;
  }

  struct Best {
    int index;
    int cost;
  };

  /// The cheapest of up to 64 choices, whose costs are below 2^26; of equal ones, the first.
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

/// Tells other teams that what this one wrote is complete.
FL_CODE void announce(uint8_t& flag) {
#ifdef __CUDACC__
  __threadfence();
#endif
  Warp::once([&] { static_cast<volatile uint8_t&>(flag) = 1; });
}

/// Waits for announce(). The team that will call it must already be running.
FL_CODE void await([[maybe_unused]] const uint8_t& flag) {
#ifdef __CUDACC__
  while (static_cast<const volatile uint8_t&>(flag) == 0) __nanosleep(40);
  __threadfence();
#endif
}

}  // namespace fl::compute
