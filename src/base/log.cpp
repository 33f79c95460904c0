#include "base/log.hpp"

#include <mutex>

#include "base/immortal.hpp"

namespace fl {
namespace {

struct Logger {
  std::recursive_mutex mutex;  // A handler may call the library.
  LogHandler handler;
};

}  // namespace

void set_log_handler(LogHandler handler) {
  auto& logger = immortal<Logger>();
  const std::lock_guard lock(logger.mutex);
  logger.handler = std::move(handler);
}

void log(LogLevel level, const std::string& message) {
  auto& logger = immortal<Logger>();
  const std::lock_guard lock(logger.mutex);
  if (const LogHandler handler = logger.handler) handler(level, message);
}

}  // namespace fl
