#pragma once

#include <atomic>
#include <vector>

#include "net/link.hpp"

namespace fl {

/// Sends packets over a link, reconnects when the link fails, and logs each loss and recovery. One
/// thread drives it, and none of its calls throws.
class Sender {
 public:
  Sender(Address address, const Track& track, Waiting waiting);

  /// `after_skip` says that packets before this one found no room in the queue.
  void send(const Packet& packet, bool after_skip);

  /// To be called a few times a second while no packet comes.
  void idle();

  void finish();

  /// From any thread.
  bool take_key_frame_request() { return key_frame_wanted_.exchange(false); }

  /// These are for after finish().
  Tally delivered() const { return delivered_; }
  void fail_unless_delivered() const;

 private:
  bool is_rtsp() const { return address_.scheme == Address::Scheme::rtsp; }
  void connect();
  void keep_pace(int64_t pts);
  void note_arrival();
  void drop_link();
  void lose_link(const char* cause);

  Address address_;
  std::string name_;
  Track track_;
  std::vector<uint8_t> headers_;
  Waiting waiting_;

  std::unique_ptr<Link> link_;
  bool awaits_key_frame_ = true;  ///< A receiver can start only at one.
  Deadline next_try_ = Deadline::after_ms(0);
  Deadline refusal_deadline_;
  Tally delivered_;

  std::optional<Clock::time_point> start_;  ///< When pts 0 was due to be sent.
  Clock::time_point last_arrival_ = Clock::now();
  Clock::duration last_interval_;
  bool pausing_ = false;
  std::atomic<bool> key_frame_wanted_ = false;

  std::string last_cause_ = "it took no data in time";
  bool finish_failed_ = false;
  bool reported_lost_ = false;
  bool reported_slow_ = false;
};

}  // namespace fl
