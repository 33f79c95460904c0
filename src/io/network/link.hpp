#pragma once

#include "io/network/address.hpp"
#include "io/network/socket.hpp"
#include "io/sink.hpp"

namespace fl {

/// One connection to a receiver, which ends with the first call that throws.
///
/// libavformat makes the packets, but its own network code is not used. That reports each failure
/// through FFmpeg's log, which belongs to the host and can only be silenced for the whole process.
class Link : Immovable {
 public:
  virtual ~Link() = default;

  /// `time` is in nanoseconds.
  virtual void send(const Packet& packet, int64_t time) = 0;

  /// To be called a few times a second while there is nothing to send.
  virtual void keep_alive() {}

  /// Tells the receiver that no more will come. Throws if it turns out to be absent.
  virtual void finish() = 0;
};

/// RTP inside an RTSP connection. The track must have its headers.
std::unique_ptr<Link> open_rtsp_link(const Address& address, const Track& track,
                                     const Waiting& waiting);

/// MPEG-TS in datagrams.
std::unique_ptr<Link> open_udp_link(const Address& address, const Track& track,
                                    const Waiting& waiting);

}  // namespace fl
