#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>

namespace fl {

using Clock = std::chrono::steady_clock;

/// The moment at which a wait gives up. By default there is none.
class Deadline {
 public:
  Deadline() = default;

  /// A negative limit means none.
  static Deadline after_ms(int milliseconds) {
    Deadline deadline;
    if (milliseconds >= 0) deadline.end_ = Clock::now() + std::chrono::milliseconds(milliseconds);
    return deadline;
  }

  bool passed() const { return end_ && Clock::now() >= *end_; }

  /// The milliseconds that are left, rounded up, but no more than `most`.
  int left_ms(int most) const {
    if (!end_) return most;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*end_ - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, most));
  }

  /// Returns whether `ready` came true in time.
  template <class Predicate>
  bool wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
            Predicate ready) const {
    if (passed()) return ready();
    if (end_) return changed.wait_until(lock, *end_, ready);
    changed.wait(lock, ready);
    return true;
  }

 private:
  std::optional<Clock::time_point> end_;
};

/// Paces a loop that polls the GPU. CUDA's own waits either spin, which costs a core, or need an
/// interrupt for every event, which slows each access; and they take no time limit. This spins
/// through a short wait, then sleeps for a small share of the time waited so far. When many threads
/// wait at once, none spins and all sleep longer, so that together they poll no more than a few do.
class Backoff {
 public:
  void pause() const {
    using std::chrono_literals::operator""us;
    static std::atomic<int> pausing = 0;
    const int others = pausing++;
    const Clock::duration waited = Clock::now() - start_;
    if (waited < 300us && others < 2) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(
          std::min<Clock::duration>(std::max<Clock::duration>(waited / 64, others * 15us), 1000us));
    }
    --pausing;
  }

 private:
  Clock::time_point start_ = Clock::now();
};

}  // namespace fl
