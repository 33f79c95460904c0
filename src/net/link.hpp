#pragma once

#include "mux/sink.hpp"
#include "net/address.hpp"
#include "net/socket.hpp"

namespace fl {

/// Over UDP the only sign that nobody listens is an ICMP "port unreachable", which hosts may send
/// only once a second. A link that has had none for this long is taken to work.
inline constexpr int refusal_timeout_ms = 1200;

/// One connection to a receiver, which ends with the first call that throws.
///
/// libavformat makes the packets, but its own network code is not used. That reports each failure
/// through FFmpeg's log, which belongs to the host and can only be silenced for the whole process.
class Link : Immovable {
 public:
  virtual ~Link() = default;

  virtual void send(const Packet& packet) = 0;

  /// To be called a few times a second while there is nothing to send.
  virtual void keep_alive() {}

  /// Tells the receiver that no more will come. Throws if the receiver turns out to be absent, or
  /// has not read to the end.
  virtual void finish() = 0;

  /// The packets that are known to have arrived. It may be asked after a failure too.
  virtual Tally arrived() = 0;
};

/// RTP inside an RTSP connection. The track must have its headers.
std::unique_ptr<Link> open_rtsp_link(const Address& address, const Track& track,
                                     const Waiting& waiting);

/// MPEG-TS in datagrams.
std::unique_ptr<Link> open_udp_link(const Address& address, const Track& track,
                                    const Waiting& waiting);

}  // namespace fl
