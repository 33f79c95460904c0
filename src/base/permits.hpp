#pragma once

#include <memory>

#include "base/channel.hpp"

namespace fl {

/// A counting semaphore that can be closed. A permit goes back when it is destroyed, and may
/// outlive the semaphore.
class Permits {
  struct GiveBack {
    std::shared_ptr<Channel<bool>> kept_alive;
    void operator()(Channel<bool>* taken) const { taken->pop(); }
  };

 public:
  using Permit = std::unique_ptr<Channel<bool>, GiveBack>;

  explicit Permits(int count) : taken_(std::make_shared<Channel<bool>>(count)) {}

  /// Null if none came back in time, or once it is closed.
  Permit take(Deadline deadline) {
    bool item = true;
    return taken_->push(item, deadline) ? Permit(taken_.get(), {taken_}) : Permit();
  }

  /// Ends the waits for a permit, and refuses all later ones.
  void close() { taken_->close(); }

 private:
  std::shared_ptr<Channel<bool>> taken_;  ///< Holds an item for each permit that is out.
};

using Permit = Permits::Permit;

}  // namespace fl
