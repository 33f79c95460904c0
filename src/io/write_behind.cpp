#include "io/write_behind.hpp"

#include <algorithm>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "base/channel.hpp"
#include "base/posix.hpp"

namespace fl {
namespace {

/// Linux pauses a writer for up to 0.2 s when dirty pages pile up. A crash loses what is queued, so
/// this is no longer than that needs.
constexpr double longest_pause_seconds = 0.25;

class WriteBehind final : public Sink {
 public:
  WriteBehind(std::unique_ptr<Sink> sink, FrameRate rate)
      : sink_(std::move(sink)),
        steps_(static_cast<size_t>(std::clamp(longest_pause_seconds * rate.fps(), 1.0, 1024.0))),
        thread_([this] { take_steps(); }) {}

  ~WriteBehind() override { drain(); }

  void write(const Packet& packet, int64_t time) override {
    std::vector bytes(packet.bytes.begin(), packet.bytes.end());
    queue([this, bytes = std::move(bytes), key = packet.key, time] {
      sink_->write({bytes, key}, time);
    });
  }

  void idle() override {
    queue([this] { sink_->idle(); });
  }

  void close(Outcome outcome) override {
    drain();
    if (outcome != Outcome::damaged) rethrow_failure();
    sink_->close(outcome);
  }

  Tally kept() const override { return sink_->kept(); }

 private:
  using Step = std::function<void()>;

  void queue(Step step) {
    if (!steps_.push(step)) rethrow_failure();
  }

  /// The failure is set before the queue closes, so whoever finds it closed may read that.
  void take_steps() {
    block_write_signals();
    try {
      while (const std::optional<Step> step = steps_.pop()) (*step)();
    } catch (...) {
      failure_ = std::current_exception();
      steps_.discard();
    }
  }

  void drain() {
    steps_.close();
    if (thread_.joinable()) thread_.join();
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::unique_ptr<Sink> sink_;
  Channel<Step> steps_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Sink> write_behind(std::unique_ptr<Sink> sink, FrameRate rate) {
  return std::make_unique<WriteBehind>(std::move(sink), rate);
}

}  // namespace fl
