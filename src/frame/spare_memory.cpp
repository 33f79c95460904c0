#include "frame/spare_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/process.hpp"

namespace fl {

SpareMemory::~SpareMemory() {
  stop();
  free_all();
}

SpareMemory& SpareMemory::shared() {
  // Registered after CUDA's own handler, so it runs before that.
  [[maybe_unused]] static const int registered =
      std::atexit([] { of_this_process<SpareMemory>().stop(); });
  return of_this_process<SpareMemory>();
}

bool SpareMemory::keep(Block block) noexcept try {
  const std::lock_guard lock(mutex_);
  if (stopped_) return false;
  if (!thread_.joinable()) thread_ = std::thread([this] { free_when_due(); });
  spares_.push_back({block, Clock::now() + kept_for_});
  if (spares_.size() == 1) changed_.notify_one();
  return true;
} catch (const std::exception&) {  // Out of memory or threads.
  return false;
}

void* SpareMemory::take(Place place, size_t bytes) {
  const std::lock_guard lock(mutex_);
  // The oldest, so that none falls due while recorders come and go.
  const auto found = std::ranges::find_if(
      spares_, [&](const Spare& spare) { return spare.place == place && spare.bytes == bytes; });
  if (found == spares_.end()) return nullptr;
  void* const data = found->data;
  spares_.erase(found);
  return data;
}

bool SpareMemory::free_all() noexcept {
  // With both locks held, so that the memory is free when any thread's call returns.
  const std::lock_guard lock(mutex_);
  const std::lock_guard freeing(freeing_);
  for (const Spare& spare : spares_) spare.place.gpu->free(spare.place.memory, spare.data);
  return !std::exchange(spares_, {}).empty();
}

void SpareMemory::free_when_due() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (spares_.empty()) {
      changed_.wait(lock);
    } else if (const Spare oldest = spares_.front(); Clock::now() < oldest.due) {
      changed_.wait_until(lock, oldest.due);
    } else {
      spares_.pop_front();
      std::unique_lock freeing(freeing_);
      lock.unlock();
      oldest.place.gpu->free(oldest.place.memory, oldest.data);
      freeing.unlock();
      lock.lock();
    }
  }
}

void SpareMemory::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_one();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

}  // namespace fl
