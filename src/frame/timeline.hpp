#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "base/immovable.hpp"
#include "frame/stream.hpp"

namespace fl {

/// Who is using one buffer. This is the library's only ordering mechanism.
///
/// A use has two halves. On the host it is a *claim*, shared or exclusive, which lasts while work
/// is being issued. On the GPU it is a *fence*, set when the claim ends, which lasts until that
/// work has run. A new use waits for conflicting claims, then queues behind conflicting fences.
class Timeline : Immovable {
 public:
  struct Claim {
    uint64_t number = 0;
    bool exclusive = false;
    Stream stream{};
    uint64_t stream_id = 0;
  };

  /// Blocks until no conflicting claim is open, then orders `stream` behind conflicting GPU work.
  /// Throws Fault::deadlock instead of waiting for a claim of the calling thread.
  Claim begin(bool exclusive, Stream stream);

  /// A shared claim that only keeps writers out, for a read that some thread will begin later. It
  /// belongs to no thread and does not wait for the GPU.
  Claim reserve();

  /// Ends the claim, also if it throws.
  void end(const Claim& claim);

  /// Whether all GPU work of the ended claims has run, or failed. Only for a buffer that no one can
  /// claim meanwhile.
  bool idle() const noexcept;

 private:
  struct Holder {
    uint64_t number;
    bool exclusive;
    std::thread::id thread;
  };

  uint64_t add_holder(bool exclusive, std::thread::id owner);
  void remove_holder(uint64_t number);
  Fence& read_fence_for(const Claim& claim);

  std::mutex mutex_;
  std::condition_variable claim_ended_;
  std::vector<Holder> holders_;
  uint64_t claims_made_ = 0;
  Fence write_;
  std::list<Fence> reads_;  ///< Since that write: at most one for each stream.
};

}  // namespace fl
