#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "base/process.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace fl {
namespace {

/// Falling asleep and waking take tens of microseconds, so a thread first spins for about that
/// long. `ready` must be safe to call without the lock.
template <class Ready>
void spin_then_wait(std::condition_variable& change, std::unique_lock<std::mutex>& lock,
                    Ready ready) {
  using Clock = std::chrono::steady_clock;
  if (ready()) return;
  lock.unlock();
  const Clock::time_point end = Clock::now() + std::chrono::microseconds(50);
  while (Clock::now() < end) {
    if (ready() && lock.try_lock()) break;
  }
  if (!lock) lock.lock();
  change.wait(lock, ready);
}

}  // namespace

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

class ThreadPool::Impl : Immovable {
 public:
  Impl() = default;
  ~Impl();

  void run(int parts, const std::function<void(int)>& task);
  bool inherited() const { return birthplace_.inherited(); }

 private:
  void serve();
  void take_parts(std::unique_lock<std::mutex>& lock);

  ForkGuard birthplace_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable finished_;
  const std::function<void(int)>* task_ = nullptr;
  // Changed only under the mutex.
  std::atomic<int> untaken_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() {
  abandon_inherited_threads();
}

void ThreadPool::run(int parts, const std::function<void(int)>& task) {
  abandon_inherited_threads();
  if (!impl_) impl_ = std::make_unique<Impl>();
  impl_->run(parts, task);
}

void ThreadPool::abandon_inherited_threads() {
  if (impl_ && impl_->inherited()) std::ignore = impl_.release();
}

ThreadPool::Impl::~Impl() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::Impl::run(int parts, const std::function<void(int)>& task) {
  while (std::ssize(threads_) < parts - 1) threads_.emplace_back([this] { serve(); });

  std::unique_lock lock(mutex_);
  task_ = &task;
  untaken_ = unfinished_ = parts;
  has_work_.notify_all();
  take_parts(lock);
  spin_then_wait(finished_, lock, [&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::Impl::serve() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    take_parts(lock);
    spin_then_wait(has_work_, lock, [&] { return stopping_ || untaken_ > 0; });
  }
}

void ThreadPool::Impl::take_parts(std::unique_lock<std::mutex>& lock) {
  while (untaken_ > 0) {
    const int part = --untaken_;
    std::exception_ptr failure;
    lock.unlock();
    try {
      (*task_)(part);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = std::move(failure);
    if (--unfinished_ == 0) finished_.notify_one();
  }
}

}  // namespace fl
