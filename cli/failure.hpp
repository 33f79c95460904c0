#pragma once

#include <framelane/framelane.hpp>
#include <string>

namespace cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_wrong_call = 2;

[[noreturn]] inline void wrong_call(const std::string& message) {
  throw framelane::Error(FL_ERROR_ARGUMENT, message.c_str());
}

/// Unusable input, or a feature that is unavailable, counts as a usage error only if it shows
/// before the work has started.
inline int exit_status(const framelane::Error& error, bool started) {
  const fl_status status = error.status();
  const bool unusable = status == FL_ERROR_INPUT || status == FL_ERROR_UNAVAILABLE;
  return status == FL_ERROR_ARGUMENT || (unusable && !started) ? exit_wrong_call : exit_failed;
}

}  // namespace cli
