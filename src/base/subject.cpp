#include "base/subject.hpp"

#include <fmt/core.h>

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
  const bool named =
      message.find(fmt::format("'{}'", name)) != std::string::npos ||
      fmt::format(" {} ", message).find(fmt::format(" {} ", name)) != std::string::npos;
  return name.empty() || named ? std::move(message) : fmt::format("[{}] {}", name, message);
}

}  // namespace fl
