#include "net/socket.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "base/error.hpp"

namespace fl {
namespace {

constexpr int slice_ms = 50;

[[noreturn]] void fail_with_errno() {
  throw Error(Fault::io, last_system_error());
}

auto look_up(const Address& address) {
  addrinfo wanted{};
  wanted.ai_socktype = address.scheme == Address::Scheme::rtsp ? SOCK_STREAM : SOCK_DGRAM;
  wanted.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const int error =
      ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
  if (error != 0) throw Error(Fault::io, ::gai_strerror(error));
  return std::unique_ptr<addrinfo, void (*)(addrinfo*)>(found, ::freeaddrinfo);
}

/// UDP prefers IPv4, on which receivers listen by default. Its connect() succeeds for any address,
/// so a wrong choice would never fall back to the next.
const addrinfo* first_to_try(const addrinfo* list) {
  for (const addrinfo* peer = list; peer && peer->ai_socktype == SOCK_DGRAM; peer = peer->ai_next) {
    if (peer->ai_family == AF_INET) return peer;
  }
  return list;
}

}  // namespace

Socket::Socket(const Address& address, Waiting waiting) : waiting_(std::move(waiting)) {
  const auto peers = look_up(address);
  for (const addrinfo* peer = first_to_try(peers.get());; peer = peer->ai_next) {
    try {
      connect(*peer);
      return;
    } catch (const Error&) {
      if (!peer->ai_next) throw;
    }
  }
}

void Socket::connect(const addrinfo& peer) {
  descriptor_ =
      Descriptor(::socket(peer.ai_family, peer.ai_socktype | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!descriptor_) fail_with_errno();
  if (const int on = 1; peer.ai_socktype == SOCK_STREAM) {
    // Whole frames are sent, and the end of one should not wait for the next.
    ::setsockopt(descriptor_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  if (::connect(descriptor_.get(), peer.ai_addr, peer.ai_addrlen) == 0) return;
  if (errno != EINPROGRESS) fail_with_errno();

  wait(Direction::out, timeout_deadline());
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(descriptor_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  errno = error;
  if (error != 0) fail_with_errno();
}

int64_t Socket::taken() const {
  int unacknowledged = 0;
  ::ioctl(descriptor_.get(), TIOCOUTQ, &unacknowledged);
  return sent_ - unacknowledged;
}

/// Throws if the peer has stopped acknowledging. The send buffer may hold minutes of a small video,
/// so waiting for it to fill would notice a stall too late.
void Socket::fail_if_stalled() {
  const int64_t now_taken = taken();
  if (std::exchange(last_taken_, now_taken) != now_taken || now_taken == sent_) {
    stalled_ = timeout_deadline();
  }
  if (stalled_.passed()) fail(Fault::timeout, "it takes no data");
}

void Socket::send(std::span<const uint8_t> bytes) {
  if (!waiting_.for_slow_peer) fail_if_stalled();
  while (!bytes.empty()) {
    const ssize_t count = ::send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes = bytes.subspan(count);
      sent_ += count;
    } else if (errno == EAGAIN) {
      wait(Direction::out, waiting_.for_slow_peer ? Deadline() : timeout_deadline());
    } else {
      fail_with_errno();
    }
  }
}

std::string_view Socket::receive(std::span<char> buffer) {
  const ssize_t count = ::recv(descriptor_.get(), buffer.data(), buffer.size(), 0);
  if (count == 0) throw PeerClosed();
  if (count < 0 && errno != EAGAIN) fail_with_errno();
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

void Socket::wait_until_taken() const {
  while (waiting_.for_slow_peer && !waiting_.cancelled() && taken() < sent_) {
    pollfd broken{descriptor_.get(), 0, 0};
    if (::poll(&broken, 1, slice_ms) > 0) return;
  }
}

void Socket::wait(Direction direction, Deadline deadline) const {
  do {
    if (deadline.passed() || waiting_.cancelled()) {
      throw Error(Fault::timeout,
                  direction == Direction::in ? "it does not answer" : "it takes no data");
    }
  } while (!wait_until_ready(descriptor_, direction, slice_ms));
}

}  // namespace fl
