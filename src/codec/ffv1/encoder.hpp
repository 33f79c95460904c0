#pragma once

#include <deque>
#include <span>
#include <vector>

#include "codec/ffv1/work.hpp"
#include "codec/packet.hpp"
#include "frame/frame.hpp"

namespace fl::ffv1 {

struct CodedFrame {
  Packet packet;
  bool clipped = false;  ///< A sample exceeded the stored picture's depth.
};

/// Frames in, as they are; one FFV1 frame out for each, in order.
class Encoder : Immovable {
 public:
  /// Up to `in_flight` pictures are coded at once. Without a GPU the same code runs on the CPU,
  /// slowly, and gives the same bytes. Tests may bring another compilation of it.
  Encoder(const ImageSpec& frames, Gpu* gpu, int in_flight, Runner (*on_cpu)() = cpu_runner);

  /// The Configuration Record.
  std::span<const uint8_t> headers() const { return headers_; }

  int slices() const { return slicing_.count(); }

  /// Queues a picture's work and returns. `props` come back in its packet. Not while full().
  void submit(const Frame& frame, const FrameProps& props);

  bool full() const { return submitted_ - collected_ == slots_.size(); }
  bool empty() const { return submitted_ == collected_; }

  /// Whether collect() would return at once.
  bool ready() const;

  /// Waits for the oldest picture. Not while empty().
  CodedFrame collect();

 private:
  /// What one picture needs until it has been collected.
  struct Slot {
    Frame scratch;
    Frame output;
    Stream stream;
    Runner run;
    FrameProps props{};
  };

  Slicing slicing_;
  std::vector<uint8_t> headers_;
  std::deque<WorkStream> streams_;
  std::optional<Frame> model_;
  std::vector<Slot> slots_;
  size_t submitted_ = 0;
  size_t collected_ = 0;
};

}  // namespace fl::ffv1
