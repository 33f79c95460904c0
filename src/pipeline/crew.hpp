#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "base/immovable.hpp"

namespace fl {

/// The threads of one recorder. They run the host's callbacks, which may call that recorder or even
/// release it, so they must be told from other threads.
class Crew : Immovable {
 public:
  /// `work` must not throw.
  void start(std::function<void()> work);

  bool has_this_thread() const;

  /// Throws on a thread of the crew, which would wait for itself.
  void refuse_this_thread() const;

  /// On a thread of the crew: keeps `owner` until the thread's work has returned.
  static void keep_until_done(std::shared_ptr<void> owner);

  /// Waits for every thread but the calling one.
  void join();

 private:
  std::vector<std::thread> threads_;
};

}  // namespace fl
