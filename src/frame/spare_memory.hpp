#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "base/deadline.hpp"
#include "frame/storage.hpp"

namespace fl {

/// Memory that one recorder has left, and that the next may take. A thread frees what nobody has
/// wanted for a moment.
class SpareMemory : Immovable {
 public:
  struct Block {
    Place place;
    size_t bytes;
    void* data;
  };

  explicit SpareMemory(Clock::duration kept_for = std::chrono::milliseconds(500))
      : kept_for_(kept_for) {}
  ~SpareMemory();

  /// The process's own, which stops freeing before CUDA shuts down.
  static SpareMemory& shared();

  /// Returns whether it took the block over.
  bool keep(Block block) noexcept;

  /// Of exactly that size, or null.
  void* take(Place place, size_t bytes);

  /// Returns whether there was any.
  bool free_all() noexcept;

 private:
  struct Spare : Block {
    Clock::time_point due;
  };

  void free_when_due();
  void stop();

  Clock::duration kept_for_;
  std::mutex mutex_;
  std::mutex freeing_;  ///< The thread holds only this while it frees, which can take long.
  std::condition_variable changed_;
  std::list<Spare> spares_;  ///< Oldest first.
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace fl
