#include "capture/live_source.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "base/clocks.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;
using State = SourceStats::State;
using Seconds = std::chrono::duration<double>;

/// stop() may come from a signal handler, which cannot wake a wait, so it is polled this often.
constexpr std::chrono::milliseconds poll_timeout = 20ms;
constexpr Clock::duration reconnect_interval = 250ms;

/// Gives timestamps that start from the host's clock and advance by the camera's. They start again
/// from the host's clock when the camera's jumps, as after a wrap or a restart.
class ClockBridge {
 public:
  int64_t timestamp_of(const Identity& frame, int64_t now, Clock::duration period) {
    const auto step = static_cast<int64_t>(static_cast<uint64_t>(frame.camera_ns) -
                                           static_cast<uint64_t>(camera_ns_));
    // Frames that waited in the camera's queue are read late, so steps can be shorter than the
    // host's by any amount, and longer by the time that the previous frame spent in the queue.
    const int64_t longest = now - read_at_ + std::chrono::nanoseconds(2s + 2 * period).count();
    const bool steady = camera_ns_ != unknown && frame.camera_ns != unknown && step > 0 &&
                        step <= std::max(longest, now - timestamp_);
    timestamp_ = steady ? timestamp_ + step : std::max(frame.host_ns, timestamp_ + 1);
    camera_ns_ = frame.camera_ns;
    read_at_ = now;
    return timestamp_;
  }

  void forget() { camera_ns_ = unknown; }

 private:
  int64_t camera_ns_ = unknown;
  int64_t timestamp_ = 0;
  int64_t read_at_ = 0;
};

class LiveSource final : public Source {
 public:
  LiveSource(std::string name, Connect connect, const SourceOptions& options, StopFlag stopped)
      : name_(std::move(name)),
        stopped_(std::move(stopped)),
        connect_(std::move(connect)),
        camera_(connect_()),
        info_(labelled(camera_->info(), options)),
        period_(std::chrono::nanoseconds(info_.rate.duration_of(1))),
        limit_(info_.frames.value_or(INT64_MAX)) {
    info_.live = true;
  }

  const SourceInfo& info() const override { return info_; }

  SourceStats stats() const override {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  std::vector<Feature> features() override {
    const std::lock_guard lock(camera_mutex_);
    if (!camera_) fail(Fault::io, "{} is lost, so its features cannot be read", name_);
    return camera_->features();
  }

  std::optional<Frame> read(Deadline deadline) override {
    if (!last_heard_) last_heard_ = Clock::now();
    if (!triggers_from_) start_triggers(Clock::now());
    while (!*stopped_ && next_index_ < limit_ && !(camera_ && camera_->ended())) {
      const bool last_try = deadline.passed();
      if (std::optional<Frame> frame = poll(last_try ? 0ms : poll_timeout)) return frame;
      if (last_try) fail(Fault::timeout, "{} gave no frame in time", name_);
    }
    return std::nullopt;
  }

  void stop() noexcept override { *stopped_ = true; }

  void arm(const std::function<void(const Identity&)>& on_corrupt) override {
    on_corrupt_ = on_corrupt;
    if (info_.pacing != Pacing::replay) limit_ = INT64_MAX;
    with_camera([&] { arm_camera(); });
  }

  void start_triggers(Clock::time_point from) override {
    if (!triggers_from_) triggers_from_ = from;
  }

 private:
  template <class Step>
  void with_camera(Step step) try {
    if (camera_) step();
  } catch (const Error& error) {
    // One refusal may pass. A second, on a new connection, is down to how the camera is set.
    const bool will_never_start =
        !has_started_ && error.fault() == Fault::input && std::exchange(has_refused_, true);
    if (will_never_start || !camera_->can_reconnect()) throw;
    lose(error);
  }

  void arm_camera() {
    if (!armed_) camera_->arm();
    armed_ = has_started_ = true;
  }

  std::optional<Frame> poll(std::chrono::milliseconds wait) {
    if (!camera_) reconnect(wait);
    std::optional<Capture> capture;
    with_camera([&] {
      arm_camera();
      if (!std::exchange(triggered_, true)) camera_->start_triggers(triggers_from_.value());
      capture = camera_->next(wait);
    });
    if (capture) return accept(*std::move(capture));
    handle_silence();
    return std::nullopt;
  }

  std::optional<Frame> accept(Capture capture) {
    const Clock::time_point now = Clock::now();
    const State before = stats().state;
    if (before != State::running) {
      inform("{} is back after {:.1f} s", name_, Seconds(now - *last_heard_).count());
    }
    if (before == State::lost) {
      // Connecting can take many periods, and handle_silence() has not counted those.
      capture.missed +=
          std::max<int64_t>((now - *last_heard_) / period_ - 1 - missed_while_lost_, 0);
    }
    last_heard_ = now;
    missed_while_lost_ = 0;
    update([&](SourceStats& stats) {
      stats.reconnections += before == State::lost ? 1 : 0;
      stats.state = State::running;
      if (!miss(stats, capture.missed)) {
        capture.frame.reset();
        return;
      }
      ++(capture.frame ? stats.frames : stats.corrupt);
      ++next_index_;
    });
    if (!capture.frame) {
      on_corrupt_ ? on_corrupt_({.host_ns = capture.corrupt_at.value_or(host_ns_of(now))})
                  : void(++corrupt_before_);
      return std::nullopt;
    }

    Frame frame = capture.frame->relabelled(info_.spec.colour);
    frame.change_stamp([&](Stamp& stamp) { complete(stamp, host_ns_of(now)); });
    return frame;
  }

  /// Adds what the camera does not know, and leaves its own number and clock as they are.
  void complete(Stamp& stamp, int64_t now) {
    Identity& identity = stamp.identity;
    identity.index = next_index_ - 1;
    // A driver's timestamp is used only if it lies between the previous frame's and the present.
    if (identity.host_ns <= last_host_ns_ || identity.host_ns > now) identity.host_ns = now;
    last_host_ns_ = identity.host_ns;
    identity.utc_ns = identity.host_ns + utc_offset_ns();
    stamp.timestamp = clock_.timestamp_of(identity, now, period_);
    stamp.rate = {.fps = info_.rate.fps(),
                  .assumed = info_.pacing == Pacing::replay && !info_.rate_is_known,
                  .pacing = info_.pacing};
    stamp.corrupt_before = std::exchange(corrupt_before_, 0);
    stamp.reconnected = std::exchange(reconnected_, false);
  }

  /// Counts missed frames. Returns whether the frame limit leaves room for more.
  bool miss(SourceStats& stats, int64_t count) {
    const int64_t wanted = limit_ - next_index_;
    stats.missed += std::min(count, wanted);
    next_index_ += std::min(count, wanted);
    return count < wanted;
  }

  /// A silent camera may be waiting for a trigger, so it stays connected, and its frame numbers
  /// will show what was missed. A lost camera gives no numbers, so its missed frames are estimated
  /// from its rate.
  void handle_silence() {
    const Clock::duration silence = Clock::now() - *last_heard_;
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
      update(
          [&](SourceStats& stats) { miss(stats, due - std::exchange(missed_while_lost_, due)); });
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
    replace_camera(nullptr);  // Stopping a camera that is gone can take seconds to time out.
    clock_.forget();
    armed_ = triggered_ = false;
    reconnected_ = true;
    next_attempt_ = Clock::now() + reconnect_interval;
  }

  void reconnect(std::chrono::milliseconds wait) {
    if (Clock::now() < next_attempt_) return std::this_thread::sleep_for(wait);
    try {
      replace_camera(connect_());
    } catch (const Error& error) {
      return lose(error);
    }
    connected_ = Clock::now();
    const ImageSpec spec = camera_->info().spec;
    if (spec.same_shape(info_.spec)) return;
    const Error changed(
        Fault::input, fmt::format("it now gives {}, not {}", describe(spec), describe(info_.spec)));
    if (std::exchange(last_warning_, changed.what()) != changed.what()) {
      warn("{} cannot be picked up: {}", name_, changed.what());
    }
    lose(changed);
  }

  void replace_camera(std::unique_ptr<Camera> camera) {
    const std::lock_guard lock(camera_mutex_);
    camera_.swap(camera);
  }

  template <class Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    change(stats_);
  }

  std::string name_;
  StopFlag stopped_;
  Connect connect_;
  std::mutex camera_mutex_;  ///< Keeps the camera in place for features().
  std::unique_ptr<Camera> camera_;
  SourceInfo info_;
  Clock::duration period_;
  int64_t limit_;
  ClockBridge clock_;
  std::function<void(const Identity&)> on_corrupt_;
  std::optional<Clock::time_point> triggers_from_;
  bool has_started_ = false;
  bool has_refused_ = false;
  bool armed_ = false;  ///< These two are about the present connection.
  bool triggered_ = false;
  int64_t corrupt_before_ = 0;  ///< These two are for the next frame's stamp.
  bool reconnected_ = false;
  int64_t next_index_ = 0;
  int64_t last_host_ns_ = host_ns_of(Clock::now());
  std::optional<Clock::time_point> last_heard_;  ///< When the camera last gave a frame.
  int64_t missed_while_lost_ = 0;                ///< Estimated from its rate.
  Clock::time_point next_attempt_;
  Clock::time_point connected_;
  std::string last_warning_;
  mutable std::mutex mutex_;
  SourceStats stats_;
};

}  // namespace

std::unique_ptr<Source> open_live(const std::string& name, Connect connect,
                                  const SourceOptions& options, StopFlag stopped) {
  return std::make_unique<LiveSource>(name, std::move(connect), options, std::move(stopped));
}

}  // namespace fl
