#pragma once

#include <new>

#include "base/immortal.hpp"

namespace fl {

/// Runs `action` in the child of every later fork.
void after_fork(void (*action)());

/// Detects a fork: it tells whether this is still the process that constructed it. A forked child
/// inherits memory and descriptors, but none of the threads, and no GPU.
class ForkGuard {
 public:
  bool inherited() const { return forks_ != forks_so_far(); }

  /// `noun` is what the user holds, such as "recorder".
  void refuse_if_inherited(const char* noun) const;

 private:
  static int forks_so_far();

  int forks_ = forks_so_far();
};

/// The one instance of T, as immortal() gives it, except that a forked child starts with a new one.
template <class T>
T& of_this_process() {
  static T& instance = (after_fork([] { new (&immortal<T>()) T(); }), immortal<T>());
  return instance;
}

}  // namespace fl
