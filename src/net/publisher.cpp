#include "net/publisher.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "net/sender.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;

// The queue holds this much video, unless that is too many bytes.
constexpr double queued_seconds = 2;
constexpr size_t max_queued_bytes = 32 << 20;

constexpr auto close_timeout = 800ms;
constexpr auto poll_interval = 5ms;
constexpr int idle_ms = 250;

struct Item {
  Packet packet;
  bool after_skip;
};

class QueuedPublisher final : public Publisher {
 public:
  QueuedPublisher(Address address, const Track& track, PublishOptions options)
      : options_(std::move(options)),
        sender_(std::move(address), track,
                {.cancelled = [this] { return Clock::now() >= give_up_at_.load(); },
                 .for_slow_peer = options_.waits}),
        queue_(static_cast<size_t>(std::clamp(queued_seconds * track.rate.fps(), 16.0, 16384.0))),
        sent_all_(std::async(std::launch::async, [this] { send_all(); })) {}

  ~QueuedPublisher() override { stop_within(0s); }

  void write(const Packet& packet) override {
    given_any_ = true;
    if (!skipping_ || packet.key) skipping_ = !enqueue(packet);
  }

  void close(Outcome /*outcome*/) override {
    queue_.close();
    while (waits() && sent_all_.wait_for(poll_interval) != std::future_status::ready) {
    }
    stop_within(close_timeout);
  }

  Tally kept() const override { return sender_.delivered(); }

  bool take_key_frame_request() override { return sender_.take_key_frame_request(); }

  void fail_unless_delivered() const override {
    if (given_any_) sender_.fail_unless_delivered();
  }

 private:
  bool waits() const { return options_.waits && !*options_.ending; }

  bool enqueue(const Packet& packet) try {
    Item item{packet, skipping_};
    while (queued_bytes_ - sent_bytes_ > max_queued_bytes ||
           !queue_.push(item, Deadline::after_ms(waits() ? idle_ms : 0))) {
      if (!waits()) return false;
      std::this_thread::sleep_for(poll_interval);
    }
    queued_bytes_ += packet.bytes.size();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  void send_all() {
    const DeferredLog deferred;
    while (!queue_.drained() && Clock::now() < give_up_at_.load()) {
      if (const std::optional<Item> item = queue_.pop(Deadline::after_ms(idle_ms))) {
        sender_.send(item->packet, item->after_skip);
        sent_bytes_ += item->packet.bytes.size();
      } else if (!queue_.drained()) {
        sender_.idle();
      }
    }
    sender_.finish();
  }

  void stop_within(Clock::duration limit) {
    give_up_at_ = Clock::now() + limit;
    queue_.close();
    sent_all_.wait();
  }

  PublishOptions options_;
  std::atomic<Clock::time_point> give_up_at_ = Clock::time_point::max();
  Sender sender_;
  Channel<Item> queue_;
  uint64_t queued_bytes_ = 0;
  std::atomic<uint64_t> sent_bytes_ = 0;
  bool given_any_ = false;
  bool skipping_ = false;
  std::future<void> sent_all_;
};

}  // namespace

bool is_url(std::string_view text) {
  return !scheme_of(text).empty();
}

std::unique_ptr<Publisher> open_publisher(const std::string& url, const Track& track,
                                          const PublishOptions& options) {
  Address address = parse_address(url);
  if (!is_video(track.codec)) {
    fail(Fault::argument,
         "{} takes only H.264 or HEVC; record to .mp4, .mkv, .h264 or .h265 with it",
         address.shown());
  }
  if (!FRAMELANE_HAS_FFMPEG) {
    fail(Fault::unavailable, "publishing needs FFmpeg, which this build of framelane lacks");
  }
  return std::make_unique<QueuedPublisher>(std::move(address), track, options);
}

}  // namespace fl
