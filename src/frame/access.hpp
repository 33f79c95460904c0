#pragma once

#include <memory>
#include <optional>

#include "frame/frame.hpp"

namespace fl {

/// A frame's pixels, for work on one stream or on the host. Opening it orders that work after
/// conflicting earlier accesses, and closing it marks where the work ends.
class Access {
 public:
  Access(const Frame& frame, Use use);
  Access(const Frame& frame, Mode mode, Stream stream = {}) : Access(frame, Use{mode, stream}) {}
  /// On a stream of the frame's own GPU.
  Access(const Frame& frame, Mode mode, StreamChoice stream);
  Access(Access&&) noexcept = default;
  Access& operator=(Access&&) = delete;
  ~Access();

  const Image& image() const { return image_; }

  /// Ends the access now, and unlike the destructor reports a failure.
  void close();

  /// Says that a write did not happen, so that the stale pixels of a staging copy are not written
  /// back.
  void cancel() { use_.mode = Mode::read; }

 private:
  std::shared_ptr<Buffer> buffer_;
  Use use_;
  Timeline::Claim claim_;
  Image image_;
};

/// Keeps a frame's present pixels from being overwritten until another thread has read them.
class Reservation {
 public:
  explicit Reservation(Frame frame)
      : frame_(std::move(frame)), claim_(frame_.buffer()->timeline.reserve()) {}
  Reservation(Reservation&&) noexcept = default;
  Reservation& operator=(Reservation&&) = delete;
  ~Reservation() {
    if (frame_.buffer()) frame_.buffer()->timeline.end(claim_);
  }

  const Frame& frame() const { return frame_; }

 private:
  Frame frame_;
  Timeline::Claim claim_;
};

/// The two accesses of an operation that reads one frame and replaces another.
class Transfer : Immovable {
 public:
  /// Pageable frames are opened on the host, and the others on `stream`.
  Transfer(const Frame& source, const Frame& target, Stream stream, bool takes_arrays = false);
  ~Transfer() { cancel(); }

  const Image& source() const { return source_->image(); }
  const Image& target() const { return target_->image(); }

  /// Ends both accesses; first waits for the stream if a pageable frame takes part.
  void close();

 private:
  void cancel() noexcept;

  std::optional<Access> source_;
  std::optional<Access> target_;
  Stream to_finish_;
};

/// Blocks until no access and no GPU work uses the frame.
void wait_until_unused(const Frame& frame);

}  // namespace fl
