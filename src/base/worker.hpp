#pragma once

#include <exception>
#include <functional>
#include <thread>

#include "base/channel.hpp"
#include "base/immovable.hpp"

namespace fl {

/// A thread that runs queued steps in order, for writing files. It stops at the first step that
/// throws.
class Worker : Immovable {
 public:
  using Step = std::function<void()>;

  explicit Worker(size_t queue_length);
  ~Worker() { drain(); }

  /// Waits if the queue is full. Throws what an earlier step threw.
  void queue(Step step);

  /// Waits for the queued steps. No more may follow.
  void drain();

  /// For after drain().
  void rethrow_failure() const;

 private:
  void take_steps();

  Channel<Step> steps_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace fl
