#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <utility>

namespace fl {

enum class LogLevel { info, warning };

using LogHandler = std::function<void(LogLevel, const std::string&)>;

/// Replaces the process's handler. With none, messages are discarded.
void set_log_handler(LogHandler handler);

void log(LogLevel level, const std::string& message);

template <class... Args>
void inform(fmt::format_string<Args...> format, Args&&... args) {
  log(LogLevel::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  log(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace fl
