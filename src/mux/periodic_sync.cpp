#include "mux/periodic_sync.hpp"

#include "base/deadline.hpp"
#include "base/log.hpp"

namespace fl {
namespace {

/// Counting the queued packets and the time that fsync takes, a power cut then costs under two
/// seconds.
constexpr int interval_ms = 750;

}  // namespace

void PeriodicSync::expect_write() {
  rethrow_failure();
  const std::lock_guard lock(mutex_);
  syncs_due_ = 2;  // Two, as the first sync may run before the write has ended.
  if (!thread_.joinable() && !stopping_) thread_ = std::thread([this] { serve(); });
}

void PeriodicSync::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stopped_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void PeriodicSync::rethrow_failure() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void PeriodicSync::serve() {
  const DeferredLog deferred;
  std::unique_lock lock(mutex_);
  Deadline next = Deadline::after_ms(interval_ms);
  while (!failure_ && !next.wait(stopped_, lock, [&] { return stopping_; })) {
    next = Deadline::after_ms(interval_ms);
    if (syncs_due_ == 0) continue;
    --syncs_due_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      sync_();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
  }
}

}  // namespace fl
