#pragma once

#include <concepts>
#include <type_traits>

namespace fl::compute {

/// A pass is one kernel's worth of work: items that do not depend on each other. It is a type with
///
/// - `static constexpr int threads`: the size of the Team that works on one item;
/// - `static int count(const Args&)`: the number of items;
/// - `FL_CODE void run(const Args&, int item)`, which is static if `threads` is 1;
/// - data members, which are the team's shared memory and hold garbage when an item starts;
/// - if it wants, `static constexpr int min_blocks_per_sm`, which limits the registers of its
/// kernel
///   so that a multiprocessor holds that many blocks.
///
/// A runner has a member `run<Pass>(args)`. Each pass sees all that the earlier ones wrote.
template <class Pass, class Args>
concept PassOver = std::is_trivially_copyable_v<Args> && requires(const Args& args) {
  { Pass::threads } -> std::convertible_to<int>;
  { Pass::count(args) } -> std::same_as<int>;
};

template <class Pass, class Runner>
void run(const Runner& runner, const typename Pass::Args& args) {
  runner.template run<Pass>(args);
}

}  // namespace fl::compute
