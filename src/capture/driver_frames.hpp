#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "frame/pool.hpp"
#include "input/source.hpp"

namespace fl {

/// A camera's pool, which is kept from one connection to the next. Page-locking memory, or freeing
/// it, would hold up the other cameras on its GPU.
class PersistentPool {
 public:
  /// A pool of frames with this pitch and at least `bytes` each, as a driver may want more than the
  /// pixels take. Nothing if the extra rows would move a later plane.
  std::optional<Pool> fitting(const SourceInfo& info, size_t pitch, size_t bytes, int count);

 private:
  std::optional<Pool> pool_;
  std::tuple<ImageSpec, size_t, size_t, int> made_for_;
};

/// Hands a pool's frames to a driver, which fills them in place. The driver must let go of them
/// before this is destroyed.
///
/// Drivers prepare each of their numbered slots for one address, so a frame keeps its slot unless
/// there are more frames than slots.
class DriverFrames {
 public:
  struct VacantSlot {
    size_t slot;
    Planes planes;
  };

  DriverFrames(Pool pool, size_t slots) : pool_(std::move(pool)), slots_(slots) {}

  /// A frame that nobody uses any more, the GPU included, for the caller to queue. It waits for one
  /// only if the driver's queue is empty.
  std::optional<VacantSlot> next_vacant(Deadline deadline);

  /// The frame that the driver has finished with.
  Frame take_back(size_t slot);

 private:
  struct Slot {
    const Buffer* last_buffer = nullptr;
    std::optional<Frame> frame;
  };

  Pool pool_;
  std::vector<Slot> slots_;
  size_t queued_ = 0;
};

}  // namespace fl
