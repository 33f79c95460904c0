#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/channel.hpp"
#include "pipeline/branch.hpp"
#include "pipeline/shared_meters.hpp"

namespace fl {

using Branches = std::span<const std::unique_ptr<Branch>>;

/// The intake's thread for a recorder with several outputs. It copies each frame once, which on a
/// GPU is the upload, measures it, and hands the copy to the branches.
///
/// The caller's frames are thus free at once, whatever a branch does. There are enough copies to
/// fill every branch's queue with different frames, so a stalled branch cannot starve another.
class FanOut : Immovable {
 public:
  struct Delivery {
    Reservation pixels;
    Arrival arrival;
    std::vector<Ticket> tickets;  ///< One for each branch.
  };

  FanOut(const Plan& plan, Branches branches);

  /// A frame that is pushed in one of these needs no further copy.
  const Pool& copies() const { return copies_; }

  void start(Crew& crew);

  /// Never waits, as the tickets stand for room here too.
  void accept(Delivery delivery) { queue_.push(delivery); }

  /// Closes the branches once they have been given all that is queued.
  void close();

  std::optional<Levels> measured(size_t branch) { return meters_.latest(branch); }

 private:
  void run() noexcept;
  Frame own_copy(Reservation pixels, const Arrival& arrival);
  void deliver(Delivery& delivery);

  Branches branches_;
  std::optional<WorkStream> stream_;
  Pool copies_;
  SharedMeters meters_;
  std::vector<std::optional<Frame>> readings_;  ///< Scratch, one for each branch.
  Channel<Delivery> queue_;
};

}  // namespace fl
