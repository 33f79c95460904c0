#include "base/worker.hpp"

#include "base/log.hpp"
#include "base/posix.hpp"

namespace fl {

Worker::Worker(size_t queue_length) : steps_(queue_length), thread_([this] { take_steps(); }) {}

void Worker::queue(Step step) {
  if (!steps_.push(step)) rethrow_failure();
}

void Worker::drain() {
  steps_.close();
  if (thread_.joinable()) thread_.join();
}

void Worker::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

/// The failure is set before the queue closes, so a thread that finds the queue closed may read
/// `failure_` without a lock.
void Worker::take_steps() {
  const DeferredLog deferred;
  block_write_signals();
  try {
    while (const std::optional<Step> step = steps_.pop()) (*step)();
  } catch (...) {
    failure_ = std::current_exception();
    steps_.discard();
  }
}

}  // namespace fl
