#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "compute/atomics.hpp"
#include "compute/integer.hpp"
#include "compute/order.hpp"

namespace fl::compute {

#ifdef __CUDACC__
/// In its block. The shuffle tells the compiler that a warp's threads agree on it. So it works out
/// once for all of them whatever follows from it, and spares them the code for branching apart.
FL_CODE int own_warp() {
  const auto warp = static_cast<int>(__shfl_sync(~0U, threadIdx.x / 32, 0));
  __builtin_assume(warp >= 0);
  return warp;
}
#endif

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
    // In this form the loop is the same for all threads, and vanishes if `count` is a small
    // constant. Knowing the sign of `i` turns the tasks' divisions into shifts.
    FL_NO_UNROLL
    for (int first = 0; first < count; first += Threads) {
      const int i = first + rank();
      __builtin_assume(i >= 0);
      if (first + Threads <= count || i < count) task(i);
    }
    sync();
#else
    in_any_order(count, task);
#endif
  }

  /// Like each(), for a short kernel whose time goes on latency. The loop is unrolled, so that a
  /// thread's loads overlap, and it has no barrier in front. The tasks must therefore not write
  /// anything that the code since the previous call reads.
  template <int Count, class Task>
  static FL_CODE void each_unrolled(Task task) {
#ifdef __CUDACC__
    const unsigned own = rank();
    FL_UNROLL
    for (int first = 0; first < Count; first += Threads) {
      if (Count % Threads == 0 || first + own < Count) task(first + own);
    }
    sync();
#else
    in_any_order(Count, task);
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
    task(own_warp());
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

  /// Adds up, element by element, the arrays of floats that the tasks return, and gives every
  /// thread of a block the result. The tasks run as in each_unrolled(). A GPU adds in a fixed
  /// order, so its result is repeatable, but it differs in rounding from the CPU's.
  template <int Count, class Task>
  static FL_CODE auto sum_floats(Task task) {
    using Floats = decltype(task(0));
    constexpr int size = std::tuple_size_v<Floats>;
    static_assert(Threads > 32 && (Threads & (Threads - 1)) == 0);
#ifdef __CUDACC__
    Floats total{};
#else
    std::array<double, size> total{};
#endif
    each_unrolled<Count>([&](int i) {
      const Floats term = task(i);
      for (int k = 0; k < size; ++k) total[k] += term[k];
    });
#ifdef __CUDACC__
    const auto add_lanes = [&](int lanes) {
      for (int step = lanes / 2; step > 0; step /= 2) {
        for (float& value : total) value += __shfl_xor_sync(~0U, value, step);
      }
    };
    __shared__ Floats of_warps[Threads / 32];
    add_lanes(32);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = total;
    sync();
    total = of_warps[threadIdx.x % (Threads / 32)];
    add_lanes(Threads / 32);
    return total;
#else
    Floats rounded{};
    for (int k = 0; k < size; ++k) rounded[k] = static_cast<float>(total[k]);
    return rounded;
#endif
  }

  /// An inclusive scan in place: adds to each value all those before it. The team's first warp does
  /// it, with barriers as in each_unrolled().
  template <size_t Size>
  static FL_CODE void prefix_sum(std::array<int, Size>& values) {
    static_assert(Size % 32 == 0);
#ifdef __CUDACC__
    constexpr int length = Size / 32;
    each_unrolled<32>([&](int lane) {
      int* const own = &values[lane * length];
      int sums[length];
      for (int i = 0, sum = 0; i < length; ++i) sums[i] = sum += own[i];
      int end = sums[length - 1];
      for (int step = 1; step < 32; step *= 2) {
        const int before = __shfl_up_sync(~0U, end, step);
        if (lane >= step) end += before;
      }
      for (int i = 0; i < length; ++i) own[i] = end - sums[length - 1] + sums[i];
    });
#else
    for (size_t i = 1; i < Size; ++i) values[i] += values[i - 1];
#endif
  }

  /// Raises `most` to `value`, for floats that are not negative. It is for use in a task, and all
  /// 32 tasks of a warp must call it together with the same `most`: they make one atomic update.
  static FL_CODE void atomic_max(float& most, float value) {
#ifdef __CUDACC__
    for (int step = 16; step > 0; step /= 2)
      value = fmaxf(value, __shfl_xor_sync(~0U, value, step));
    // Such floats are ordered as their bits are.
    if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<int*>(&most), __float_as_int(value));
#else
    most = std::max(most, value);
#endif
  }

  /// The last step of a stable counting sort. Each of `count` things takes the next number from the
  /// counter of its `key(i)`, in their order, and `take(i, key, number)` is run.
  template <int Keys, class Key, class Take>
  static FL_CODE void deal_in_order(int count, uint16_t* counters, Key key, Take take) {
    static_assert(Threads == 32);
#ifdef __CUDACC__
    sync();
    for (int i = rank(); i - rank() < count; i += 32) {
      const int own = i < count ? key(i) : 0;
      uint32_t peers = __ballot_sync(~0U, i < count);
      FL_UNROLL
      for (int bit = 1; bit < Keys; bit *= 2) {
        const uint32_t have_it = __ballot_sync(~0U, own & bit);
        peers &= own & bit ? have_it : ~have_it;
      }
      const int number = counters[own] + __popc(peers & ~(~0U << rank()));
      sync();
      if (peers >> rank() == 1 && i < count) counters[own] = number + 1;
      if (i < count) take(i, own, number);
      sync();
    }
#else
    for (int i = 0; i < count; ++i) {
      const int own = key(i);
      take(i, own, counters[own]++);
    }
#endif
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

/// For a task: tells other teams that what its own wrote, up to the last barrier, is complete.
FL_CODE void raise_flag(uint8_t& flag) {
#ifdef __CUDACC__
  asm volatile("st.release.gpu.u8 [%0], 1;" : : "l"(&flag) : "memory");
#else
  flag = 1;
#endif
}

/// The same for a warp.
FL_CODE void announce(uint8_t& flag) {
  Warp::once([&] { raise_flag(flag); });
}

/// Waits for announce() on each flag that `flag_of(0)` to `flag_of(count - 1)` points to, if it is
/// not null. The teams that will call it must already be running.
template <class Flags>
FL_CODE void await([[maybe_unused]] int count, [[maybe_unused]] Flags flag_of) {
#ifdef __CUDACC__
  const volatile uint8_t* const flag = Warp::rank() < count ? flag_of(Warp::rank()) : nullptr;
  while (__any_sync(~0U, flag && *flag == 0)) __nanosleep(40);
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
  Warp::sync();
#endif
}

}  // namespace fl::compute
