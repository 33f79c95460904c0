#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/channel.hpp"
#include "frame/pool.hpp"

namespace fl {

/// Copies frames to the host on a stream of its own, and delivers them in order.
class Readback : Immovable {
 public:
  /// Without a GPU the ring is pageable, and each copy is done when it is submitted.
  Readback(const ImageSpec& spec, Gpu* gpu, int depth);
  ~Readback();

  void submit(const Frame& frame, Deadline deadline);

  /// Nothing once finish() was called and all frames were received.
  std::optional<Frame> receive(Deadline deadline);

  void finish() {
    finished_ = true;
    in_flight_.close();
  }

 private:
  void refuse_if_finished() const;

  std::atomic<bool> finished_ = false;
  Pool ring_;
  std::optional<WorkStream> stream_;
  Channel<Frame> in_flight_;
  std::mutex receiving_;
  std::optional<Frame> oldest_;  ///< Taken from the channel by a receive that ran out of time.
};

}  // namespace fl
