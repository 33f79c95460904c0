#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "net/publisher.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/trial_sink.hpp"

namespace fl {

/// Everything that gets one branch's packets: a file, then a network address, then a callback.
/// One that has thrown gets no more.
class PacketSinks {
 public:
  PacketSinks(const BranchPlan& plan, const Track& track, TrialSlot& trial_slot);

  void store(const Packet& packet);
  void skip(const Absence& absence);
  void notify(const Packet& packet);

  /// For while no packet comes.
  void idle();

  bool file_failed() const { return file_failed_; }

  /// Whether a receiver is waiting for a key frame. Asking clears it.
  bool take_key_frame_request();

  /// Throws if the file fails, or if the recorder has only addresses and nothing has reached any.
  void close(Outcome outcome);

  /// After close(), where it may be less than was stored: what is left in a file that has failed,
  /// or what reached an address that is the only output.
  std::optional<Tally> kept() const;

 private:
  bool only_publishes() const { return !file_ && !callback_; }
  const Publisher& best_publisher() const;

  template <class Step>
  void on_file(Step step);

  std::unique_ptr<Sink> file_;
  std::vector<std::unique_ptr<Publisher>> publishers_;
  PacketHandler callback_;
  std::vector<uint8_t> configuration_;
  bool depends_on_receivers_;
  bool file_failed_ = false;
  bool callback_failed_ = false;
};

}  // namespace fl
