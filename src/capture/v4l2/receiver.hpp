#pragma once

#include <memory>

#include "capture/driver_frames.hpp"
#include "capture/v4l2/settings.hpp"

namespace fl::v4l2 {

/// Supplies a camera's queue with buffers, and makes frames of those that come back. No frame
/// refers to the device, so it can be closed and opened again while frames are in use.
class Receiver : Immovable {
 public:
  virtual ~Receiver() = default;

  /// Returns whether a buffer may now be dequeued, which takes a free frame.
  virtual bool make_room(Deadline deadline) = 0;

  /// Nothing if the buffer is flagged as damaged, or is short.
  virtual std::optional<Frame> receive(const Slot& slot) = 0;
};

/// The driver fills our own frames if it can (USERPTR); if not, each of its MMAP buffers is copied
/// to a frame. The queue is left ready to start, and the device must be closed before the receiver
/// is destroyed.
std::unique_ptr<Receiver> make_receiver(const Device& device, Queue& queue, const Setup& setup,
                                        int frames, PersistentPool& persistent);

}  // namespace fl::v4l2
