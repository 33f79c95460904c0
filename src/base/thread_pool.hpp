#pragma once

#include <functional>
#include <memory>

#include "base/immovable.hpp"

namespace fl {

/// The processors that this process may run on.
int available_cores();

/// Runs the parts of one job at once. Threads are started when first needed, and kept.
class ThreadPool : Immovable {
 public:
  ThreadPool();
  ~ThreadPool();

  /// Calls `task(0)` to `task(parts - 1)` on up to `parts` threads, the caller's among them, and
  /// returns when all have ended. Rethrows a task's exception. One caller at a time.
  void run(int parts, const std::function<void(int)>& task);

 private:
  class Impl;

  /// A forked child has none of its parent's threads, and must neither wake nor join them.
  void abandon_inherited_threads();

  std::unique_ptr<Impl> impl_;
};

}  // namespace fl
