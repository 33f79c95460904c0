#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "account.hpp"
#include "settings.hpp"

namespace cli {

/// One camera, its recorder, and the thread between them. It shares nothing with other feeds.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  /// Opens both ends, or throws. `name` is for messages.
  Feed(std::string name, const Settings& settings);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { source_.stop(); }

  void start();

  /// The duration is normally measured by the frames' timestamps. This stops a camera that is past
  /// its duration by the host's clock, because it has stopped sending frames.
  void stop_if_overdue();

  bool finished() const { return finished_; }
  bool failed() const { return failed_; }
  const std::string& name() const { return name_; }
  framelane::Source& source() { return source_; }
  Account account() const;

 private:
  void run();
  void transfer();

  std::string name_;
  std::string input_;
  bool measures_;
  std::optional<std::chrono::nanoseconds> duration_;
  framelane::Source source_;
  framelane::Recorder recorder_;
  std::atomic<Clock::time_point> started_{};  ///< Reset when the first frame arrives.
  std::atomic<int64_t> missed_after_end_ = 0;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace cli
