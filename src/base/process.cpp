#include "base/process.hpp"

#include <atomic>

#include "base/error.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace fl {

void after_fork([[maybe_unused]] void (*action)()) {
#ifndef _WIN32
  ::pthread_atfork(nullptr, nullptr, action);
#endif
}

int ForkGuard::forks_so_far() {
  static std::atomic<int> forks = (after_fork([] { ++forks; }), 0);
  return forks;
}

void ForkGuard::refuse_if_inherited(const char* noun) const {
  if (!inherited()) return;
  fail(Fault::argument,
       "this {0} was made before a fork, and belongs to the parent process; make the {0} in the "
       "process that uses it",
       noun);
}

}  // namespace fl
