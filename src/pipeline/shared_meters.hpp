#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <span>

#include "develop/meter/meter.hpp"
#include "frame/pool.hpp"
#include "pipeline/branch.hpp"

namespace fl {

/// Measures each frame once for all the branches that ask the same of AE and AWB, so that they show
/// the same picture. It measures the crop of the first of them, so an output never changes those
/// before it. A branch that states other levels or gains needs another exposure, and so has a meter
/// of its own.
class SharedMeters {
 public:
  /// At most `most_out` readings are held at once.
  SharedMeters(const Plan& plan, int most_out);

  /// Gives a reading to each branch whose look is automatic. It also measures for those that drop
  /// the frame, so that what the others see does not depend on that.
  void measure(const Frame& frame, std::span<const Ticket> tickets, Stream stream,
               std::span<std::optional<Frame>> readings);

  /// From any thread.
  std::optional<Levels> latest(size_t branch) {
    return slots_[slots_[branch].leader].meter.latest();
  }

 private:
  struct Slot {
    Meter meter;
    std::atomic<size_t> leader;  ///< The first branch that asks the same, whose meter is used.
  };

  std::deque<Slot> slots_;
  Place place_;
  int most_out_;
  std::optional<Pool> readings_;
};

}  // namespace fl
