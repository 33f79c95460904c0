#pragma once

#include <memory>

#include "base/immovable.hpp"
#include "format/layout.hpp"
#include "frame/stream.hpp"

namespace fl {

/// Where pixels live. Only pageable host memory has no GPU.
struct Place {
  Memory memory = Memory::host;
  Gpu* gpu = nullptr;

  /// The host memory that suits transfers with `gpu`, which may be null.
  static Place host_for(Gpu* gpu) { return {gpu ? Memory::pinned : Memory::host, gpu}; }

  bool host_can_reach() const { return memory != Memory::device; }
  bool stream_can_reach() const { return memory != Memory::host; }
  /// Whether kernels reach it without crossing the bus.
  bool on_gpu() const { return memory == Memory::device || memory == Memory::managed; }

  bool operator==(const Place&) const = default;
};

enum class Mode { read, write, read_write };

/// The memory under a frame. It is destroyed only after the GPU has finished with it.
class Storage : Immovable {
 public:
  explicit Storage(Place place) : place_(place) {}
  virtual ~Storage() = default;

  Place place() const { return place_; }

  /// The addresses for one access.
  virtual Planes map(Mode mode, Stream stream) = 0;

 private:
  Place place_;
};

std::unique_ptr<Storage> allocate_storage(const Layout& layout, Place place);

}  // namespace fl
