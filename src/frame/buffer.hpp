#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "frame/storage.hpp"
#include "frame/timeline.hpp"

namespace fl {

inline constexpr int64_t no_timestamp = INT64_MIN;

/// The rate of the source that a frame came from.
struct Pace {
  double fps = 0;  ///< 0 if the frame has no source.
  /// Neither the input nor the user gave a rate, so this one and the timestamps are made up.
  bool assumed = false;
};

struct ChangedTags;

/// What all handles of one frame share, and what a pool recycles.
struct Buffer {
  explicit Buffer(std::unique_ptr<Storage> memory) : storage(std::move(memory)) {}

  std::unique_ptr<Storage> storage;
  Timeline timeline;
  std::atomic<int64_t> timestamp = no_timestamp;
  std::atomic<int64_t> sequence = 0;
  std::atomic<double> fps = 0;
  std::atomic<bool> fps_assumed = false;
  std::shared_ptr<const ChangedTags> tags;  ///< Seldom any. Accesses guard it, like the pixels.
};

/// Destroys a buffer once the GPU has finished with it: here if it has, else on a background
/// thread.
void retire(std::unique_ptr<Buffer> buffer) noexcept;

/// Blocks until the retired buffers whose GPU work has already ended are destroyed.
void finish_due_retirements();

/// Blocks until every buffer retired before the call is destroyed.
void wait_for_retired();

}  // namespace fl
