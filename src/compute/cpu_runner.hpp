#pragma once

#include <cstring>
#include <memory>

#include "compute/order.hpp"
#include "compute/pass.hpp"

namespace fl::compute {

/// Runs passes at once, on the calling thread.
struct CpuRunner {
  template <class Pass, class Args = typename Pass::Args>
  requires PassOver<Pass, Args>
  void run(const Args& args) const {
    const auto pass = std::make_unique<Pass>();
    in_any_order(Pass::count(args), [&](int item) {
      // The tests' build also shows an item that relies on what its shared memory held before.
      if constexpr (reversed_order) std::memset(static_cast<void*>(pass.get()), 0xa5, sizeof(Pass));
      pass->run(args, item);
    });
  }
};

}  // namespace fl::compute
