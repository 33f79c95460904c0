#pragma once

#include "bindings.hpp"

namespace core {

/// Where the pictures of an array lie, from its address.
struct Placement {
  framelane::FrameSpec spec;
  std::vector<std::pair<intptr_t, size_t>> planes;  ///< Offsets and pitches.
  int64_t count;
  intptr_t step;
};

/// The caller's pictures as frames, for the length of one call. Work on them goes between
/// begin_use() and end_use(), which order it with the work of the array's owner.
struct Pictures {
  nb::object layout;
  nb::object array;
  uintptr_t address = 0;
  bool writable = true;
  int device = framelane::cpu;
  StreamNumber stream{};        ///< Where the owner's work is ordered. Frames keep their own order.
  bool unknown_stream = false;  ///< The owner may go on to use it on a stream that we do not know.
  const Placement* placement = nullptr;  ///< Of an array on the host. `layout` owns it.
  mutable std::vector<framelane::Frame> wrapped{};

  /// An array on the host is wrapped only now, as that asks CUDA where it lies. A recorder can copy
  /// it without, and other threads then get the GIL sooner.
  const std::vector<framelane::Frame>& frames() const;

  /// Makes later work on the stream `work` wait for what the owner has queued.
  void begin_use(int work_device, StreamNumber work) const;

  /// Makes what the owner queues next wait for the work on `work`.
  void end_use(int work_device, StreamNumber work) const;
};

}  // namespace core
