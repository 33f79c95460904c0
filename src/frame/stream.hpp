#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/immovable.hpp"
#include "frame/gpu.hpp"

namespace fl {

/// Where work is ordered: a borrowed GPU stream, or by default the calling thread.
struct Stream {
  Gpu* gpu = nullptr;
  Gpu::StreamHandle handle = nullptr;

  bool is_host() const { return gpu == nullptr; }
};

/// A stream as a caller names it: a handle whose GPU the frames imply, or nothing for the host.
using StreamChoice = std::optional<Gpu::StreamHandle>;

inline constexpr StreamChoice on_host = std::nullopt;

/// Blocks until the work queued on a GPU stream so far has run.
void wait_for(Stream stream);

/// The stream for some GPU work: the caller's, or one of our own when the caller
/// named the host. The default stream is never used, as it would wait for unrelated work.
class WorkStream : Immovable {
 public:
  explicit WorkStream(Gpu& gpu, StreamChoice choice = on_host)
      : stream_{&gpu, choice ? *choice : gpu.take_stream()}, ours_(!choice) {}
  ~WorkStream() {
    if (ours_) stream_.gpu->return_stream(stream_.handle);
  }

  Stream get() const { return stream_; }

  /// If the caller named the host, blocks until the work has run.
  void finish() const {
    if (ours_) wait_for(stream_);
  }

 private:
  Stream stream_;
  bool ours_;
};

/// A point in a stream's work that others can wait for. Setting it needs exclusive use; the other
/// methods can be called from several threads at once.
class Fence : Immovable {
 public:
  Fence() = default;
  ~Fence();

  /// Moves the fence to the present end of `stream`, whose id is `stream_id`.
  void set(Stream stream, uint64_t stream_id);
  void clear() { pending_ = false; }

  bool is_on(Stream stream, uint64_t stream_id) const {
    return gpu_ == stream.gpu && stream_id_ == stream_id;
  }

  /// Throws if the work failed.
  bool reached() const;

  /// Makes later work on `stream` wait for the fence. If `stream` is the host, the call blocks.
  void make_wait(Stream stream, uint64_t stream_id) const;

 private:
  Gpu* gpu_ = nullptr;
  Gpu::EventHandle event_ = nullptr;
  uint64_t stream_id_ = 0;
  mutable std::atomic<bool> pending_ = false;
};

}  // namespace fl
