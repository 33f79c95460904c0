#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/deadline.hpp"
#include "frame/frame.hpp"

namespace fl {

/// A fixed set of frames, allocated once. Frames may outlive their pool.
class Pool {
 public:
  Pool(const ImageSpec& spec, Place place, const Layout& layout, int count);
  Pool(const ImageSpec& spec, Place place, int count)
      : Pool(spec, place, Layout::aligned(spec), count) {}
  /// Of memory that was allocated elsewhere, all in one place.
  Pool(const ImageSpec& spec, std::vector<std::unique_ptr<Storage>> storages);

  const ImageSpec& spec() const { return spec_; }
  Place place() const { return place_; }

  /// A frame that no handle, access or GPU work uses, or nothing if none came free in time.
  std::optional<Frame> try_acquire(Deadline deadline) const;

  /// The same, but throws Fault::timeout.
  Frame acquire(Deadline deadline = {}) const;

  /// Whether the frame is a whole one from this pool.
  bool owns(const Frame& frame) const;

 private:
  class FreeList;

  ImageSpec spec_;
  Place place_;
  std::vector<const Buffer*> members_;
  std::shared_ptr<FreeList> free_list_;
};

}  // namespace fl
