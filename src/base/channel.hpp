#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "base/deadline.hpp"

namespace fl {

/// A bounded queue between threads. No item is destroyed under its lock.
template <class T>
class Channel {
 public:
  explicit Channel(size_t capacity) : capacity_(capacity) {}

  /// Moves from `item` and returns true, unless the channel is closed or stays full.
  bool push(T& item, Deadline deadline = {}) {
    std::unique_lock lock(mutex_);
    const auto ready = [&] { return closed_ || items_.size() < capacity_; };
    if (!deadline.wait(has_room_, lock, ready) || closed_) return false;
    items_.push_back(std::move(item));
    has_item_.notify_one();
    return true;
  }

  /// Returns nothing if the channel is closed and empty, or stays empty.
  std::optional<T> pop(Deadline deadline = {}) {
    std::unique_lock lock(mutex_);
    deadline.wait(has_item_, lock, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<T> item(std::move(items_.front()));
    items_.pop_front();
    has_room_.notify_one();
    return item;
  }

  /// Refuses new items. Those already queued can still be taken.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    has_room_.notify_all();
    has_item_.notify_all();
  }

  /// Whether no item will ever come again.
  bool drained() {
    const std::lock_guard lock(mutex_);
    return closed_ && items_.empty();
  }

  /// Closes the channel and drops what is queued.
  void discard() {
    close();
    while (pop()) {
    }
  }

 private:
  size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_item_;
  std::deque<T> items_;
  bool closed_ = false;
};

}  // namespace fl
