#include "pipeline/encode_loop.hpp"

#include <deque>
#include <utility>

#include "base/trace.hpp"

namespace fl {
namespace {

/// Tells when an encoder has held a frame for long because no more came. A crash loses what it
/// holds, and with few frames coming that could be minutes. Time spent encoding does not count.
class HoldTimer {
 public:
  void waited_for_frames(Clock::duration time) { waited_ += time; }
  void frame_went_in() { waited_at_entry_.push_back(waited_); }
  void packet_came_out() { waited_at_entry_.pop_front(); }

  bool has_expired() const {
    constexpr std::chrono::milliseconds longest_hold{500};
    return !waited_at_entry_.empty() && waited_ - waited_at_entry_.front() > longest_hold;
  }

 private:
  Clock::duration waited_{};
  std::deque<Clock::duration> waited_at_entry_;
};

}  // namespace

void run_encode_loop(Channel<Developed>& frames, Encoder& encoder, PacketSinks& sinks,
                     int64_t segment_ns, const PacketHandler& write) {
  constexpr int idle_ms = 100;
  HoldTimer hold;
  const PacketHandler deliver = [&](const Packet& packet) {
    hold.packet_came_out();
    write(packet);
  };
  int64_t segment = 0;
  Deadline quiet = Deadline::after_ms(idle_ms);
  for (Backoff backoff; !frames.drained();) {
    // While the GPU owes packets, watch for both those and new frames.
    const bool owed = encoder.poll(deliver);
    const Clock::time_point start = Clock::now();
    std::optional<Developed> frame = frames.pop(Deadline::after_ms(owed ? 0 : idle_ms));
    hold.waited_for_frames(Clock::now() - start);
    if (!owed && hold.has_expired()) encoder.stop_holding_frames(deliver);
    if (frame) {
      const Arrival& arrival = frame->arrival;
      const int64_t pts = arrival.time.get();
      const bool new_segment =
          segment_ns > 0 && std::exchange(segment, pts / segment_ns) != pts / segment_ns;
      frame->controls.key_frame |= sinks.take_key_frame_request() || new_segment;
      hold.frame_went_in();
      const TraceRange range("branch: encode", arrival.identity.index);
      encoder.encode(frame->pixels.frame(), {arrival.identity, pts, arrival.pushed},
                     frame->controls, deliver);
      backoff = {};
      quiet = Deadline::after_ms(idle_ms);
    } else if (quiet.passed()) {
      sinks.idle();
      quiet = Deadline::after_ms(idle_ms);
    } else {
      backoff.pause();
    }
  }
}

}  // namespace fl
