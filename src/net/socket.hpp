#pragma once

#include <functional>
#include <span>

#include "base/deadline.hpp"
#include "base/error.hpp"
#include "base/posix.hpp"
#include "net/address.hpp"

struct addrinfo;

namespace fl {

/// How long a socket waits.
struct Waiting {
  /// Asked now and then during a wait: whether to give it up.
  std::function<bool()> cancelled;
  /// Whether a peer may take as long as it likes to accept data. No other wait lasts beyond a few
  /// seconds without progress.
  bool for_slow_peer = false;
};

/// A connected socket: TCP for RTSP, else UDP. Failures throw, with the cause alone as their
/// message.
class Socket {
 public:
  Socket(const Address& address, Waiting waiting);

  /// All of the bytes, which over UDP are one datagram.
  void send(std::span<const uint8_t> bytes);

  /// What has arrived, as far as it fits; it may be nothing. Throws if the peer has closed.
  std::string_view receive(std::span<char> buffer);

  bool is_readable() const { return wait_until_ready(descriptor_, Direction::in, 0); }

  /// The bytes so far. Over TCP, the peer has taken those that it has acknowledged.
  int64_t sent() const { return sent_; }
  int64_t taken() const;

  /// For a slow peer, waits until it has acknowledged all that was sent.
  void wait_until_taken() const;

  /// How long a peer may take.
  static Deadline timeout_deadline() { return Deadline::after_ms(5000); }

  void wait(Direction direction, Deadline deadline) const;

 private:
  void connect(const addrinfo& peer);
  void fail_if_stalled();

  Descriptor descriptor_;
  Waiting waiting_;
  int64_t sent_ = 0;
  int64_t last_taken_ = 0;
  Deadline stalled_ = timeout_deadline();
};

/// The peer has closed the connection with a FIN. That shows that it has read everything, as
/// closing with unread data sends a reset.
struct PeerClosed : Error {
  PeerClosed() : Error(Fault::io, "it closed the connection") {}
};

}  // namespace fl
