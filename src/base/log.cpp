#include "base/log.hpp"

#include <atomic>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "base/deadline.hpp"
#include "base/passwords.hpp"
#include "base/process.hpp"
#include "base/subject.hpp"

namespace fl {
namespace {

constexpr size_t max_queued_messages = 1000;
constexpr int flush_timeout_ms = 2000;

thread_local int deferrals = 0;
thread_local int handler_depth = 0;

struct Message {
  LogLevel level;
  std::string text;
};

/// Unlike the rest of the log, it is passed on to a forked child.
struct Handler {
  LogHandler call;
  std::atomic<bool> is_set = false;
};

/// Delivers messages to the handler. Its thread lives only while deferred messages are queued.
class Logger {
 public:
  void set_handler(LogHandler call) {
    const std::lock_guard lock(calling_);
    auto& handler = immortal<Handler>();
    handler.is_set = call != nullptr;
    handler.call = std::move(call);
  }

  void deliver_now(const Message& message) {
    const std::lock_guard lock(calling_);
    deliver_waiting();
    call_handler(message);
  }

  void defer(Message message) {
    const std::lock_guard lock(mutex_);
    if (waiting_.size() >= max_queued_messages) {
      ++left_out_;
      return;
    }
    waiting_.push_back(std::move(message));
    if (has_thread_) return;
    [[maybe_unused]] static const int registered = std::atexit(flush_log);
    std::thread([this] { serve(); }).detach();
    has_thread_ = true;
  }

  void flush() {
    std::unique_lock lock(mutex_);
    Deadline::after_ms(flush_timeout_ms).wait(served_, lock, [&] { return !has_thread_; });
    if (has_thread_ || waiting_.empty()) return;
    lock.unlock();
    const std::lock_guard calling(calling_);  // No thread could be started.
    deliver_waiting();
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      lock.unlock();
      {
        const std::lock_guard calling(calling_);
        deliver_waiting();
      }
      lock.lock();
    }
    has_thread_ = false;
    served_.notify_all();
  }

  void deliver_waiting() {
    std::unique_lock lock(mutex_);
    const std::list<Message> messages = std::exchange(waiting_, {});
    const int64_t left_out = std::exchange(left_out_, 0);
    lock.unlock();
    for (const Message& message : messages) call_handler(message);
    if (left_out > 0) warn("the log was not taken in time, and lacks {} messages", left_out);
  }

  static void call_handler(const Message& message) {
    ++handler_depth;
    try {
      if (const LogHandler call = immortal<Handler>().call) call(message.level, message.text);
    } catch (...) {
      // A failure of the log cannot be logged.
    }
    --handler_depth;
  }

  std::recursive_mutex calling_;  ///< Held while the handler runs, which may call the library.
  std::mutex mutex_;
  std::condition_variable served_;
  std::list<Message> waiting_;
  int64_t left_out_ = 0;
  bool has_thread_ = false;
};

}  // namespace

void set_log_handler(LogHandler handler) {
  flush_log();
  of_this_process<Logger>().set_handler(std::move(handler));
}

bool has_log_handler() {
  return immortal<Handler>().is_set;
}

void log(LogLevel level, fmt::string_view format, fmt::format_args args) noexcept try {
  if (!has_log_handler()) return;
  Message message{level, without_passwords(about(Subject::current(), fmt::vformat(format, args)))};
  auto& logger = of_this_process<Logger>();
  deferrals > 0 ? logger.defer(std::move(message)) : logger.deliver_now(message);
} catch (...) {
  // A failure of the log cannot be logged.
}

DeferredLog::DeferredLog() {
  ++deferrals;
}

DeferredLog::~DeferredLog() {
  --deferrals;
}

void flush_log() noexcept {
  if (deferrals == 0 && handler_depth == 0) of_this_process<Logger>().flush();
}

}  // namespace fl
