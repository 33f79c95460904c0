#pragma once

#include <atomic>
#include <cstdint>

#include "base/immovable.hpp"

namespace fl {

/// Counts a kind of costly resource, so that users and tests can see a steady state make none.
struct ResourceCounter {
  std::atomic<int64_t> total{0};
  std::atomic<int64_t> live{0};
};

inline ResourceCounter allocations;
inline ResourceCounter registrations;

/// Stands for one resource for as long as it lives.
class Counted : Immovable {
 public:
  explicit Counted(ResourceCounter& counter) : counter_(counter) {
    ++counter_.total;
    ++counter_.live;
  }
  ~Counted() { --counter_.live; }

 private:
  ResourceCounter& counter_;
};

}  // namespace fl
