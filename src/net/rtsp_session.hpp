#pragma once

#include <optional>
#include <string>

#include "net/authorization.hpp"
#include "net/rtsp_reply.hpp"
#include "net/socket.hpp"

namespace fl {

/// A client's side of publishing one stream over TCP, after RFC 2326.
class RtspSession {
 public:
  /// Returns once the server takes packets, on channel 0, and their reports, on channel 1.
  RtspSession(const Address& address, std::string_view sdp, Waiting waiting);

  void send(std::span<const uint8_t> interleaved_packets);

  /// Takes in what the server has sent, and makes a request if the link has been quiet for a while.
  /// Returns whether it has.
  bool keep_alive();

  /// Throws unless the server has read all that was sent.
  void tear_down();

  const Socket& socket() const { return socket_; }

 private:
  struct Request {
    std::string_view method;
    std::string url;
    std::string headers{};
    std::string_view body{};
  };

  RtspReply ask(const Request& request);
  void send_request(const Request& request);
  RtspReply read_reply();
  std::optional<RtspReply> read_message(Deadline deadline);
  void read_what_has_come();
  std::string read(size_t count, Deadline deadline);

  Socket socket_;
  std::string url_;
  Authorization authorization_;
  std::string session_;
  int requests_ = 0;
  int replies_ = 0;
  int longest_quiet_ms_ = 2000;  ///< Servers give up after ten seconds or more, unless they say.
  Deadline quiet_too_long_;
};

}  // namespace fl
