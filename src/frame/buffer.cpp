#include "frame/buffer.hpp"

#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "base/deadline.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"

namespace fl {
namespace {

/// Destroys buffers as their GPU work ends. It is an ordinary thread, not a CUDA host function,
/// because freeing memory and users' release callbacks call CUDA.
class Reaper {
 public:
  /// Moves from `buffer` unless it throws.
  void adopt(std::unique_ptr<Buffer>& buffer) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable() && !exiting_) {
      thread_ = std::thread([this] { serve(); });
      // Registered after CUDA's own handler, so it runs before CUDA shuts down.
      std::atexit([] { of_this_process<Reaper>().stop(); });
    }
    Entry& entry = waiting_.emplace_back();
    entry = {++adopted_, std::move(buffer)};
    if (asleep_) woken_.notify_one();
  }

  void catch_up() {
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() == thread_.get_id()) return;
    const uint64_t now = sweeps_begun_;
    changed_.wait(lock, [&] { return exiting_ || waiting_.empty() || sweeps_ended_ > now; });
  }

  void wait() {
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() == thread_.get_id()) {
      fail(Fault::deadlock, "a release callback cannot wait for the release callbacks to end");
    }
    const uint64_t last = adopted_;
    changed_.wait(lock,
                  [&] { return exiting_ || waiting_.empty() || waiting_.front().number > last; });
  }

 private:
  struct Entry {
    uint64_t number = 0;
    std::unique_ptr<Buffer> buffer;
  };

  /// The thread polls, and goes on for a while after the last buffer. Waking it for each buffer, or
  /// spinning in CUDA, would slow a caller who wraps memory for every frame.
  void serve() {
    constexpr std::chrono::microseconds interval{200};
    constexpr int polls_before_sleep = 10;
    const DeferredLog deferred;
    std::unique_lock lock(mutex_);
    for (int idle_polls = 0; !exiting_;) {
      idle_polls = waiting_.empty() ? idle_polls + 1 : 0;
      sweep(lock);
      asleep_ = idle_polls > polls_before_sleep;
      if (asleep_) {
        woken_.wait(lock, [&] { return exiting_ || !waiting_.empty(); });
        asleep_ = false;
      }
      woken_.wait_for(lock, interval, [&] { return exiting_; });
    }
  }

  /// Asking CUDA takes a microsecond for each buffer, so the lock is let go meanwhile. Only this
  /// thread erases entries.
  void sweep(std::unique_lock<std::mutex>& lock) {
    const size_t count = waiting_.size();
    ++sweeps_begun_;
    auto entry = waiting_.begin();
    for (size_t i = 0; i < count && !exiting_; ++i) {
      lock.unlock();
      const bool idle = entry->buffer->timeline.idle();
      if (idle) entry->buffer.reset();
      lock.lock();
      entry = idle ? waiting_.erase(entry) : std::next(entry);
      if (idle) changed_.notify_all();
    }
    ++sweeps_ended_;
    changed_.notify_all();
  }

  void stop() {
    std::unique_lock lock(mutex_);
    exiting_ = true;
    changed_.notify_all();
    woken_.notify_one();
    std::thread thread = std::move(thread_);
    lock.unlock();
    if (!thread.joinable()) return;  // A forked child inherits the call, but not the thread.
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable woken_;
  std::list<Entry> waiting_;
  uint64_t adopted_ = 0;
  uint64_t sweeps_begun_ = 0;
  uint64_t sweeps_ended_ = 0;
  bool asleep_ = false;
  bool exiting_ = false;
  std::thread thread_;
};

}  // namespace

void retire(std::unique_ptr<Buffer> buffer) noexcept {
  if (buffer->timeline.idle()) return;
  try {
    // An OpenGL object is best unregistered on the thread that let it go, which has its context.
    if (!buffer->storage->mapped_on_access()) return of_this_process<Reaper>().adopt(buffer);
  } catch (...) {  // Out of memory or threads, so wait here too.
  }
  for (const Backoff backoff; !buffer->timeline.idle();) backoff.pause();
}

void finish_due_retirements() {
  of_this_process<Reaper>().catch_up();
}

void wait_for_retired() {
  of_this_process<Reaper>().wait();
}

}  // namespace fl
