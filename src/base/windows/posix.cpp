#include "base/posix.hpp"

#include "base/deadline.hpp"
#include "base/windows/handles.hpp"

namespace fl {

using namespace windows;

bool Descriptor::close() {
  return value_ < 0 || ::_close(std::exchange(value_, -1)) == 0;
}

std::string last_system_error() {
  return std::generic_category().message(errno);
}

/// Windows can query only the reading end of a pipe, and cannot wait on it, so this polls.
bool wait_until_ready(const Descriptor& descriptor, Direction direction, int timeout_ms) {
  if (direction == Direction::out) return true;
  const Deadline deadline = Deadline::after_ms(timeout_ms);
  for (const Backoff backoff;; backoff.pause()) {
    DWORD waiting = 0;
    const bool open =
        ::PeekNamedPipe(handle_of(descriptor), nullptr, 0, nullptr, &waiting, nullptr);
    if (!open || waiting > 0) return true;
    if (deadline.passed()) return false;
  }
}

/// No signal interrupts a call.
bool retry(const Descriptor& /*descriptor*/, Direction /*direction*/) {
  return false;
}

bool write_all(const Descriptor& descriptor, std::span<const uint8_t> head,
               std::span<const uint8_t> body) {
  const HANDLE handle = handle_of(descriptor);
  for (std::span<const uint8_t> rest : {head, body}) {
    for (DWORD count = 0; !rest.empty(); rest = rest.subspan(count)) {
      if (!succeeded(::WriteFile(handle, rest.data(), step_of(rest.size()), &count, nullptr))) {
        return false;
      }
    }
  }
  return true;
}

/// On Windows the blocking mode is left as the pipe's creator set it.
void make_nonblocking(Descriptor& /*stream*/) {}

int64_t write_some(const Descriptor& stream, std::span<const uint8_t> bytes) {
  return write_all(stream, bytes, {}) ? std::ssize(bytes) : -1;
}

/// A pipe keeps the size that it was made with.
void enlarge_pipe_buffer(const Descriptor& /*descriptor*/) {}

/// On Windows a write never raises a signal.
void block_write_signals() {}

}  // namespace fl
