#include "capture/paced_camera.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "base/clocks.hpp"
#include "base/error.hpp"
#include "frame/copy.hpp"

namespace fl {
namespace {

using std::chrono::nanoseconds;

class PacedCamera : public Camera {
 public:
  /// Without a backlog no frame is skipped.
  PacedCamera(const SourceInfo& info, std::optional<int> backlog)
      : info_(info), backlog_(backlog), period_(info.rate.duration_of(1)) {}

  const SourceInfo& info() const override { return info_; }
  bool can_reconnect() const override { return false; }

  std::optional<Capture> next(std::chrono::milliseconds timeout) override {
    const Clock::time_point limit = Clock::now() + timeout;
    if (!ready_ && !await_input(Deadline::after_ms(static_cast<int>(timeout.count())))) {
      return std::nullopt;
    }
    if (!ready_ && !prepare()) {
      if (!ended()) std::this_thread::sleep_for(std::min<nanoseconds>(timeout, period_));
      return std::nullopt;
    }
    std::this_thread::sleep_until(std::min(due(), limit));
    if (Clock::now() < due()) return std::nullopt;
    const int64_t host_ns = host_ns_of(due());
    if (!switched_on_ns_) switched_on_ns_ = host_ns;
    const Identity identity{
        .frame_id = index_, .camera_ns = host_ns - *switched_on_ns_, .host_ns = host_ns};
    ready_->set_stamp({.identity = identity, .rate = info_.source_rate()});
    ++index_;
    return Capture{std::exchange(ready_, std::nullopt), std::exchange(missed_, 0)};
  }

 private:
  virtual bool await_input(Deadline /*deadline*/) { return true; }

  /// Nothing if the reader holds every buffer, or at the end.
  virtual std::optional<Frame> fetch(int64_t index) = 0;

  Clock::time_point due() const {
    return start_.value() + nanoseconds(info_.rate.duration_of(index_));
  }
  int64_t periods_late() const { return (Clock::now() - due()) / period_; }

  bool prepare() {
    if (const int64_t lost = start_ && backlog_ ? periods_late() - *backlog_ : 0; lost > 0) {
      index_ += lost;
      missed_ += lost;
    }
    ready_ = fetch(index_);
    if (!ready_) return false;
    if (!start_) {
      const nanoseconds grid = std::min<nanoseconds>(period_, std::chrono::seconds(1));
      start_ = Clock::time_point((Clock::now().time_since_epoch() / grid + 1) * grid);
    }
    // An input that cannot skip falls behind instead, and that is a gap in time.
    if (const int64_t late = periods_late(); !backlog_ && late > 2) *start_ += late * period_;
    return true;
  }

  SourceInfo info_;
  std::optional<int> backlog_;
  nanoseconds period_;
  std::optional<Clock::time_point> start_;
  std::optional<int64_t> switched_on_ns_;  ///< When the camera's own clock showed 0.
  std::optional<Frame> ready_;
  int64_t index_ = 0;
  int64_t missed_ = 0;
};

class SourceCamera final : public PacedCamera {
 public:
  SourceCamera(std::unique_ptr<ReaderSource> source, int backlog)
      : PacedCamera(source->info(), source->can_skip() ? std::optional(backlog) : std::nullopt),
        source_(std::move(source)) {}

  bool ended() const override { return ended_; }

 private:
  bool await_input(Deadline deadline) override { return source_->await_frame(deadline); }

  std::optional<Frame> fetch(int64_t index) override try {
    if (source_->can_skip()) source_->skip_to(index);
    std::optional<Frame> frame = source_->read(Deadline::after_ms(0));
    ended_ = !frame;
    return frame;
  } catch (const Error& error) {
    if (error.fault() != Fault::timeout) throw;
    return std::nullopt;
  }

  std::unique_ptr<ReaderSource> source_;
  bool ended_ = false;
};

SourceInfo endless(SourceInfo info) {
  info.frames.reset();
  return info;
}

class LoopCamera final : public PacedCamera {
 public:
  LoopCamera(ReaderSource& source, int backlog) : PacedCamera(endless(source.info()), backlog) {
    constexpr size_t most_bytes = size_t{4} << 30;
    const size_t most = std::max<size_t>(most_bytes / Layout::aligned(info().spec).bytes(), 1);
    const auto refuse_above_most = [&](size_t frames) {
      if (frames <= most) return;
      fail(Fault::argument,
           "sim: can loop {} such frames (4 GiB), and there are more; without sim:, record plays a "
           "file once",
           most);
    };
    refuse_above_most(source.info().frames.value_or(0));
    while (const std::optional<Frame> frame = source.read({})) {
      refuse_above_most(frames_.size() + 1);
      keep(*frame);
    }
    if (frames_.empty()) fail(Fault::input, "there is no frame to loop");
    // A frame has only one stamp, so it cannot be handed out twice at once. A short clip is
    // therefore repeated until it has at least `backlog` frames.
    const size_t clip = frames_.size();
    while (std::ssize(frames_) < backlog || frames_.size() % clip != 0) {
      keep(frames_[frames_.size() - clip]);
    }
  }

 private:
  void keep(const Frame& original) {
    Frame kept = Frame::allocate(info().spec, info().place);
    copy(original, kept);
    frames_.push_back(std::move(kept));
  }

  std::optional<Frame> fetch(int64_t index) override {
    const Frame& frame = frames_[index % frames_.size()];
    return frame.buffer().use_count() == 1 ? std::optional(frame) : std::nullopt;
  }

  std::vector<Frame> frames_;
};

}  // namespace

std::unique_ptr<Camera> pace(std::unique_ptr<ReaderSource> source, int backlog) {
  return std::make_unique<SourceCamera>(std::move(source), backlog);
}

std::unique_ptr<Camera> loop(ReaderSource& source, int backlog) {
  return std::make_unique<LoopCamera>(source, backlog);
}

}  // namespace fl
