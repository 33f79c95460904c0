#include "capture/live_source.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/log.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;
using State = SourceStats::State;
using Seconds = std::chrono::duration<double>;

/// A signal handler cannot wake a wait, so no wait is longer.
constexpr std::chrono::milliseconds poll_timeout = 20ms;
constexpr Clock::duration between_attempts = 250ms;

/// Moves a camera's timestamps to the host's clock, and keeps the steps between them. It starts
/// afresh when that clock jumps, as after a wrap or a restart.
class ClockBridge {
 public:
  int64_t to_host(int64_t timestamp, Clock::time_point arrival, Clock::duration period) {
    const int64_t now = std::chrono::nanoseconds(arrival.time_since_epoch()).count();
    const auto step =
        static_cast<int64_t>(static_cast<uint64_t>(timestamp) - static_cast<uint64_t>(camera_));
    // Frames that waited in the camera's queue are read late, so steps can be shorter than the
    // host's by any amount, and longer by what the frame before had waited.
    const int64_t longest = now - arrived_ + std::chrono::nanoseconds(2s + 2 * period).count();
    const bool steady = camera_ != no_timestamp && timestamp != no_timestamp && step > 0 &&
                        step <= std::max(longest, now - host_);
    const bool on_host_clock =
        timestamp <= now && timestamp > now - std::chrono::nanoseconds(2s).count();
    host_ = steady ? host_ + step : std::max(on_host_clock ? timestamp : now, host_ + 1);
    camera_ = timestamp;
    arrived_ = now;
    return host_;
  }

  void forget() { camera_ = no_timestamp; }

 private:
  int64_t camera_ = no_timestamp;
  int64_t host_ = 0;
  int64_t arrived_ = 0;
};

class LiveSource final : public Source {
 public:
  LiveSource(std::string name, Connect connect, const SourceOptions& options, StopFlag stopped)
      : name_(std::move(name)),
        stopped_(std::move(stopped)),
        connect_(std::move(connect)),
        camera_(connect_()),
        info_(labelled(camera_->info(), options)),
        period_(std::chrono::nanoseconds(info_.rate.duration_of(1))) {}

  const SourceInfo& info() const override { return info_; }

  SourceStats stats() const override {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  std::optional<Frame> read(Deadline deadline) override {
    if (!last_sign_) last_sign_ = Clock::now();
    while (!*stopped_ && sequence_ < info_.frames.value_or(INT64_MAX) &&
           !(camera_ && camera_->ended())) {
      const bool last_try = deadline.passed();
      if (std::optional<Frame> frame = poll(last_try ? 0ms : poll_timeout)) return frame;
      if (last_try) fail(Fault::timeout, "{} gave no frame in time", name_);
    }
    return std::nullopt;
  }

  void stop() noexcept override { *stopped_ = true; }

 private:
  std::optional<Frame> poll(std::chrono::milliseconds wait) {
    if (!camera_) reconnect(wait);
    std::optional<Capture> capture;
    try {
      if (camera_) capture = camera_->next(wait);
    } catch (const Error& error) {
      if (!camera_->can_return()) throw;
      lose(error);
    }
    if (capture) return accept(*std::move(capture));
    notice_silence();
    return std::nullopt;
  }

  std::optional<Frame> accept(Capture capture) {
    const Clock::time_point now = Clock::now();
    const State before = stats().state;
    if (before != State::running) {
      inform("{} is back after {:.1f} s", name_, Seconds(now - *last_sign_).count());
    }
    if (before == State::lost) {
      // Connecting can take many periods, in which nobody reckons.
      capture.missed += std::max<int64_t>((now - *last_sign_) / period_ - 1 - absent_, 0);
    }
    last_sign_ = now;
    absent_ = 0;
    update([&](SourceStats& stats) {
      stats.reconnections += before == State::lost ? 1 : 0;
      stats.state = State::running;
      if (!miss(stats, capture.missed)) {
        capture.frame.reset();
        return;
      }
      ++(capture.frame ? stats.frames : stats.corrupt);
      ++sequence_;
    });
    if (!capture.frame) return std::nullopt;

    Frame frame = capture.frame->relabelled(info_.spec.colour);
    const int64_t timestamp = clock_.to_host(frame.stamp().timestamp, now, period_);
    frame.set_stamp({timestamp, sequence_ - 1, {info_.rate.fps(), frame.stamp().pace.assumed}});
    return frame;
  }

  /// Returns whether any frames are still wanted after these.
  bool miss(SourceStats& stats, int64_t count) {
    const int64_t wanted = info_.frames.value_or(INT64_MAX) - sequence_;
    stats.missed += std::min(count, wanted);
    sequence_ += std::min(count, wanted);
    return count < wanted;
  }

  /// A camera that is only silent may be waiting for a trigger, so it is left alone, and its own
  /// numbering says what was missed. A lost one has no numbering, so its frames are reckoned.
  void notice_silence() {
    const Clock::duration silence = Clock::now() - *last_sign_;
    const Clock::duration allowed = 1s + 4 * period_;
    const State state = stats().state;
    if (state == State::lost && camera_ && Clock::now() - connected_ > allowed) {
      inform("{} is connected again, but has given no frame yet", name_);
      update([](SourceStats& stats) {
        ++stats.reconnections;
        stats.state = State::stalled;
      });
    } else if (state == State::lost) {
      const int64_t due = silence / period_;
      update([&](SourceStats& stats) { miss(stats, due - std::exchange(absent_, due)); });
    } else if (state == State::running && silence > allowed) {
      warn("{} has given no frame for {:.1f} s", name_, Seconds(silence).count());
      update([](SourceStats& stats) { stats.state = State::stalled; });
    }
  }

  void lose(const Error& cause) {
    if (stats().state != State::lost) {
      warn("{} is lost, and will be picked up when it returns: {}", name_, cause.what());
      update([](SourceStats& stats) { stats.state = State::lost; });
    }
    camera_.reset();  // This can take seconds, if the camera is no longer there to be told.
    clock_.forget();
    next_attempt_ = Clock::now() + between_attempts;
  }

  void reconnect(std::chrono::milliseconds wait) {
    if (Clock::now() < next_attempt_) return std::this_thread::sleep_for(wait);
    try {
      camera_ = connect_();
    } catch (const Error& error) {
      return lose(error);
    }
    connected_ = Clock::now();
    const ImageSpec spec = camera_->info().spec;
    if (spec.same_shape(info_.spec)) return;
    const Error changed(
        Fault::input, fmt::format("it now gives {}, not {}", describe(spec), describe(info_.spec)));
    if (std::exchange(complaint_, changed.what()) != changed.what()) {
      warn("{} cannot be picked up: {}", name_, changed.what());
    }
    lose(changed);
  }

  template <class Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    change(stats_);
  }

  std::string name_;
  StopFlag stopped_;
  Connect connect_;
  std::unique_ptr<Camera> camera_;
  SourceInfo info_;
  Clock::duration period_;
  ClockBridge clock_;
  int64_t sequence_ = 0;
  std::optional<Clock::time_point> last_sign_;  ///< Of life.
  int64_t absent_ = 0;                          ///< The frames reckoned as missed since then.
  Clock::time_point next_attempt_;
  Clock::time_point connected_;
  std::string complaint_;
  mutable std::mutex mutex_;
  SourceStats stats_;
};

}  // namespace

std::unique_ptr<Source> open_live(const std::string& name, Connect connect,
                                  const SourceOptions& options, StopFlag stopped) {
  return std::make_unique<LiveSource>(name, std::move(connect), options, std::move(stopped));
}

}  // namespace fl
