#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/immovable.hpp"

namespace fl {

/// The processors that this process may run on.
int available_cores();

/// Runs the parts of one job at once. Threads are started when first needed, and kept.
class ThreadPool : Immovable {
 public:
  ThreadPool() = default;
  ~ThreadPool();

  /// Calls `task(0)` to `task(parts - 1)` on up to `parts` threads, the caller's among them, and
  /// returns when all have ended. Rethrows a task's exception. One caller at a time.
  void run(int parts, const std::function<void(int)>& task);

 private:
  void serve();
  void take_parts(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable finished_;
  const std::function<void(int)>* task_ = nullptr;
  int untaken_ = 0;
  int unfinished_ = 0;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace fl
