#include "net/sender.hpp"

#include <thread>
#include <utility>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "codec/annex_b.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;

constexpr int retry_ms = 250;

}  // namespace

Sender::Sender(Address address, const Track& track, Waiting waiting)
    : address_(std::move(address)),
      name_(address_.shown()),
      track_{track.codec, track.spec, track.rate, {}},
      headers_(track.headers.begin(), track.headers.end()),
      waiting_(std::move(waiting)),
      last_interval_(std::chrono::nanoseconds(track.rate.duration_of(1))) {}

void Sender::send(const Packet& packet, bool after_skip) try {
  note_arrival();
  if (link_ && after_skip && !std::exchange(reported_slow_, true)) {
    warn("{} is too slow for the video, and misses frames; a lower {} would help", name_,
         spelled("bitrate", "bitrate", "--bitrate"));
  }
  if (headers_.empty() && packet.key) headers_ = headers_of(packet, track_.codec);
  // A UDP socket opens whether anyone listens or not, so it waits for the next key frame and does
  // not request one.
  if (!link_ && (packet.key || is_rtsp())) connect();
  if (!link_) return;
  if (awaits_key_frame_ && !packet.key) return;
  if (packet.key) awaits_key_frame_ = key_frame_wanted_ = false;

  if (waiting_.for_slow_peer && !is_rtsp()) keep_pace(packet.props.pts);
  link_->send(packet);
  if (reported_lost_ && refusal_deadline_.passed()) {
    reported_lost_ = false;
    inform("{} is back, {:.1f} s into the video", name_,
           static_cast<double>(packet.props.pts) / nanoseconds_per_second);
  }
} catch (const std::exception& failure) {
  lose_link(failure.what());
}

void Sender::idle() try {
  if (!pausing_ &&
      Clock::now() - last_arrival_ > std::max<Clock::duration>(1s, 3 * last_interval_)) {
    key_frame_wanted_ = pausing_ = true;  // For viewers that join during the pause.
  }
  if (link_) {
    link_->keep_alive();
  } else if (reported_lost_ && is_rtsp()) {
    connect();
  }
} catch (const std::exception& failure) {
  lose_link(failure.what());
}

void Sender::finish() try {
  if (link_) link_->finish();
  drop_link();
} catch (const std::exception& failure) {
  drop_link();
  last_cause_ = failure.what();
  finish_failed_ = true;
}

void Sender::fail_unless_delivered() const {
  if (delivered_.packets == 0) {
    fail(Fault::io, "no frame reached {}: {}", name_, last_cause_);
  }
  if (finish_failed_ && waiting_.for_slow_peer) {
    fail(Fault::io, "{} has not read the video to its end: {}", name_, last_cause_);
  }
}

void Sender::connect() {
  if (headers_.empty() || !next_try_.passed()) return;
  track_.headers = headers_;
  if constexpr (FRAMELANE_HAS_FFMPEG) {
    link_ = (is_rtsp() ? open_rtsp_link : open_udp_link)(address_, track_, waiting_);
  }
  refusal_deadline_ = Deadline::after_ms(refusal_timeout_ms);
  awaits_key_frame_ = true;
  if (reported_lost_ && is_rtsp()) key_frame_wanted_ = true;
}

void Sender::keep_pace(int64_t pts) {
  constexpr auto slice = 50ms;
  const auto offset = std::chrono::nanoseconds(pts);
  // Frames that came late are not made up for in a burst.
  if (!start_ || *start_ + offset < Clock::now() - slice) start_ = Clock::now() - offset;
  while (Clock::now() < *start_ + offset && !waiting_.cancelled()) {
    std::this_thread::sleep_until(std::min(*start_ + offset, Clock::now() + slice));
  }
}

void Sender::note_arrival() {
  const Clock::time_point now = Clock::now();
  last_interval_ = now - std::exchange(last_arrival_, now);
  pausing_ = false;
}

void Sender::drop_link() {
  if (link_) delivered_ += link_->arrived();
  link_.reset();
}

void Sender::lose_link(const char* cause) {
  drop_link();
  next_try_ = Deadline::after_ms(retry_ms);
  last_cause_ = cause;
  if (std::exchange(reported_lost_, true)) return;
  warn("cannot publish to {}: {}{}", name_, cause, waiting_.cancelled() ? "" : "; trying again");
}

}  // namespace fl
