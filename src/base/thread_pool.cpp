#include "base/thread_pool.hpp"

#include <algorithm>
#include <utility>

#ifdef __linux__
#include <sched.h>
#endif

namespace fl {

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int parts, const std::function<void(int)>& task) {
  while (std::ssize(threads_) < parts - 1) threads_.emplace_back([this] { serve(); });

  std::unique_lock lock(mutex_);
  task_ = &task;
  untaken_ = unfinished_ = parts;
  if (parts > 1) has_work_.notify_all();
  take_parts(lock);
  finished_.wait(lock, [&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    take_parts(lock);
    has_work_.wait(lock, [&] { return stopping_ || untaken_ > 0; });
  }
}

void ThreadPool::take_parts(std::unique_lock<std::mutex>& lock) {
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
