#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "base/immovable.hpp"

namespace fl {

/// Gets what was written onto the disk within a second, from a thread of its own.
class PeriodicSync : Immovable {
 public:
  explicit PeriodicSync(std::function<void()> sync) : sync_(std::move(sync)) {}
  ~PeriodicSync() { stop(); }

  /// To be called before each write. Throws what a sync threw.
  void expect_write();

  /// Waits for a sync that is under way, and starts no other.
  void stop() noexcept;

  /// The system reports lost data only once, so a later sync would not repeat it.
  void rethrow_failure();

 private:
  void serve();

  std::function<void()> sync_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  int syncs_due_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace fl
