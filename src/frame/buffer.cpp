#include "frame/buffer.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "base/deadline.hpp"
#include "base/error.hpp"
#include "base/immortal.hpp"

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
      std::atexit([] { immortal<Reaper>().stop(); });
    }
    Entry& entry = waiting_.emplace_back();
    entry = {++adopted_, std::move(buffer)};
    changed_.notify_all();
  }

  void catch_up() {
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() == thread_.get_id()) return;
    const uint64_t now = empty_searches_;
    changed_.wait(lock, [&] { return exiting_ || waiting_.empty() || empty_searches_ > now; });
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

  void serve() {
    std::unique_lock lock(mutex_);
    for (Backoff backoff; !exiting_;) {
      const auto done = std::ranges::find_if(
          waiting_, [](const Entry& entry) { return entry.buffer->timeline.idle(); });
      if (done != waiting_.end()) {
        lock.unlock();
        done->buffer.reset();
        lock.lock();
        waiting_.erase(done);
        changed_.notify_all();
      } else if (waiting_.empty()) {
        changed_.wait(lock);
        backoff = {};
      } else {
        ++empty_searches_;
        changed_.notify_all();
        lock.unlock();
        backoff.pause();
        lock.lock();
      }
    }
  }

  void stop() {
    std::unique_lock lock(mutex_);
    exiting_ = true;
    changed_.notify_all();
    std::thread thread = std::move(thread_);
    lock.unlock();
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> waiting_;
  uint64_t adopted_ = 0;
  uint64_t empty_searches_ = 0;
  bool exiting_ = false;
  std::thread thread_;
};

}  // namespace

void retire(std::unique_ptr<Buffer> buffer) noexcept {
  if (buffer->timeline.idle()) return;
  try {
    // What is on loan is best given back from the thread that let it go.
    if (!buffer->storage->on_loan()) return immortal<Reaper>().adopt(buffer);
  } catch (...) {  // Out of memory or threads, so wait here too.
  }
  for (const Backoff backoff; !buffer->timeline.idle();) backoff.pause();
}

void finish_due_retirements() {
  immortal<Reaper>().catch_up();
}

void wait_for_retired() {
  immortal<Reaper>().wait();
}

}  // namespace fl
