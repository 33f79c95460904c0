#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>

#include "base/immovable.hpp"

namespace fl {

enum class LogLevel { info, warning };

using LogHandler = std::function<void(LogLevel, const std::string&)>;

/// Replaces the process's handler. With none, messages are discarded.
void set_log_handler(LogHandler handler);
bool has_log_handler();

/// It never throws: without memory the message is dropped, so that destructors and handlers can
/// log.
void log(LogLevel level, fmt::string_view format, fmt::format_args args) noexcept;

template <class... Args>
void inform(fmt::format_string<Args...> format, Args&&... args) noexcept {
  log(LogLevel::info, format, fmt::make_format_args(args...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) noexcept {
  log(LogLevel::warning, format, fmt::make_format_args(args...));
}

/// While this lives, the thread leaves its messages to the log's own thread. The thread then never
/// waits for the handler, so the handler may safely wait for the thread. Frame paths and the
/// library's threads need it.
class DeferredLog : Immovable {
 public:
  DeferredLog();
  ~DeferredLog();
};

/// Waits until the deferred messages are delivered, but gives up on a handler that is stuck. It
/// does nothing in the handler, or on a thread that defers.
void flush_log() noexcept;

}  // namespace fl
