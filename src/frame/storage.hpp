#pragma once

#include <memory>
#include <optional>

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

  /// Where work is done: on `gpu`, or on the CPU if that is null.
  static Place of_work(Gpu* gpu) { return {gpu ? Memory::device : Memory::host, gpu}; }

  bool host_can_reach() const { return memory != Memory::device; }
  bool stream_can_reach() const { return memory != Memory::host; }
  /// Whether kernels reach it without crossing the bus.
  bool on_gpu() const { return memory == Memory::device || memory == Memory::managed; }

  bool operator==(const Place&) const = default;
};

enum class Mode { read, write, read_write };

/// What one access wants of a storage.
struct Use {
  Mode mode = Mode::read;
  Stream stream{};
  bool takes_arrays = false;
};

/// The memory under a frame. It is destroyed only after the GPU has finished with it.
class Storage : Immovable {
 public:
  virtual ~Storage() = default;

  Place place() const { return place_; }

  /// The addresses, if they are the same for every access.
  const std::optional<Planes>& fixed_planes() const { return fixed_planes_; }

  /// Whether it belongs to OpenGL or EGL. Such memory is mapped for one access at a time, and only
  /// on a thread of the program that owns it.
  bool mapped_on_access() const { return !fixed_planes_; }

  /// These two bracket each access.
  virtual Planes map(const Use& /*use*/) { return fixed_planes_.value(); }
  virtual void unmap(const Use& /*use*/) {}

 protected:
  explicit Storage(Place place, std::optional<Planes> fixed_planes = std::nullopt)
      : place_(place), fixed_planes_(fixed_planes) {}

 private:
  Place place_;
  std::optional<Planes> fixed_planes_;
};

std::unique_ptr<Storage> allocate_storage(const Layout& layout, Place place);

}  // namespace fl
