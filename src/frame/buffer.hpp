#pragma once

#include <memory>
#include <mutex>

#include "frame/stamp.hpp"
#include "frame/storage.hpp"
#include "frame/timeline.hpp"

namespace fl {

struct ChangedTags;

/// What all handles of one frame share, and what a pool recycles.
struct Buffer {
  explicit Buffer(std::unique_ptr<Storage> memory) : storage(std::move(memory)) {}

  std::unique_ptr<Storage> storage;
  Timeline timeline;
  std::mutex stamp_mutex;
  Stamp stamp;
  std::shared_ptr<const ChangedTags> tags;  ///< Usually null. Accesses guard it, like the pixels.
};

/// Destroys a buffer once the GPU has finished with it: here if it has, else on a background
/// thread.
void retire(std::unique_ptr<Buffer> buffer) noexcept;

/// Blocks until the retired buffers whose GPU work has already ended are destroyed.
void finish_due_retirements();

/// Blocks until every buffer retired before the call is destroyed.
void wait_for_retired();

}  // namespace fl
