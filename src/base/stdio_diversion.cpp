#include "base/stdio_diversion.hpp"

#include <cstdio>
#include <mutex>

#include "base/immortal.hpp"

namespace fl {
namespace {

struct Diversions {
  std::mutex mutex;
  int count = 0;
  std::FILE* original = stdout;

  void add(int change) {
    const std::lock_guard lock(mutex);
    count += change;
#if defined(__GLIBC__)
    stdout = count > 0 ? stderr : original;
#endif
  }
};

}  // namespace

StdioDiversion::StdioDiversion() {
  immortal<Diversions>().add(1);
}

StdioDiversion::~StdioDiversion() {
  immortal<Diversions>().add(-1);
}

}  // namespace fl
