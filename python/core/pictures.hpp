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
  std::vector<framelane::Frame> frames{};

  /// Makes later work on the stream `work` wait for what the owner has queued.
  void begin_use(int work_device, StreamNumber work) const;

  /// Makes what the owner queues next wait for the work on `work`.
  void end_use(int work_device, StreamNumber work) const;
};

}  // namespace core
