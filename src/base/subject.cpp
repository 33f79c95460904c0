#include "base/subject.hpp"

#include <fmt/format.h>

#include <utility>

namespace fl {
namespace {

thread_local std::string_view subject_of_this_thread;

}  // namespace

Subject::Subject(std::string_view name) noexcept
    : outer_(std::exchange(subject_of_this_thread, name)) {}

Subject::~Subject() {
  subject_of_this_thread = outer_;
}

std::string_view Subject::current() noexcept {
  return subject_of_this_thread;
}

std::string about(std::string_view name, std::string message) {
  if (name.empty()) return message;
  const std::string padded = fmt::format(" {} ", message);
  for (size_t at = 0; (at = padded.find(name, at + 1)) != std::string::npos;) {
    const bool starts = std::string_view(" '[").find(padded[at - 1]) != std::string::npos;
    const bool ends =
        std::string_view(" ']:,;").find(padded[at + name.size()]) != std::string::npos;
    if (starts && ends) return message;
  }
  return fmt::format("[{}] {}", name, message);
}

}  // namespace fl
