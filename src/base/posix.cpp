#include "base/posix.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace fl {

bool Descriptor::close() {
  return value_ < 0 || ::close(std::exchange(value_, -1)) == 0 || errno == EINTR;
}

std::string last_system_error() {
  return std::generic_category().message(errno);
}

bool wait_until_ready(const Descriptor& descriptor, Direction direction, int timeout_ms) {
  const short event = direction == Direction::in ? POLLIN : POLLOUT;
  pollfd wanted{descriptor.get(), event, 0};
  return ::poll(&wanted, 1, timeout_ms) > 0;
}

bool retry(const Descriptor& descriptor, Direction direction) {
  if (errno != EAGAIN) return errno == EINTR;
  wait_until_ready(descriptor, direction, -1);
  return true;
}

bool write_all(const Descriptor& descriptor, std::span<const uint8_t> head,
               std::span<const uint8_t> body) {
  while (!head.empty() || !body.empty()) {
    const std::array parts{iovec{const_cast<uint8_t*>(head.data()), head.size()},
                           iovec{const_cast<uint8_t*>(body.data()), body.size()}};
    const ssize_t count = ::writev(descriptor.get(), parts.data(), parts.size());
    if (count >= 0) {
      const size_t of_head = std::min<size_t>(count, head.size());
      head = head.subspan(of_head);
      body = body.subspan(count - of_head);
    } else if (!retry(descriptor, Direction::out)) {
      return false;
    }
  }
  return true;
}

void make_nonblocking(Descriptor& stream) {
  struct stat status {};
  if (::fstat(stream.get(), &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  // Copies of a descriptor share its flags, so the pipe is opened anew.
  const std::string path = "/proc/self/fd/" + std::to_string(stream.get());
  const bool writable = (::fcntl(stream.get(), F_GETFL) & O_ACCMODE) != O_RDONLY;
  if (Descriptor own(writable ? ::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1);
      own) {
    stream = std::move(own);
  }
}

int64_t write_some(const Descriptor& stream, std::span<const uint8_t> bytes) {
  const ssize_t sent = ::send(stream.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  return sent < 0 && errno == ENOTSOCK ? ::write(stream.get(), bytes.data(), bytes.size()) : sent;
}

void enlarge_pipe_buffer([[maybe_unused]] const Descriptor& descriptor) {
#ifdef F_SETPIPE_SZ
  ::fcntl(descriptor.get(), F_SETPIPE_SZ, 1 << 20);  // It fails harmlessly on anything but a pipe.
#endif
}

void block_write_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace fl
