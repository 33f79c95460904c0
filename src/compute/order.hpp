#pragma once

namespace fl::compute {

/// The GPU runs tasks, warps and items in no fixed order, and the CPU runs them first to last. The
/// tests compile the passes a second time with FRAMELANE_REVERSED_ORDER, which runs them last to
/// first, and demand the same results. See tests/compute/CMakeLists.txt.
#ifdef FRAMELANE_REVERSED_ORDER
constexpr bool reversed_order = true;
#else
constexpr bool reversed_order = false;
#endif

/// The CPU's stand-in for running `task(0)` to `task(count - 1)` in parallel.
template <class Task>
void in_any_order(int count, Task&& task) {
  for (int i = 0; i < count; ++i) task(reversed_order ? count - 1 - i : i);
}

}  // namespace fl::compute
