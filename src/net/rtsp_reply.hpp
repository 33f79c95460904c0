#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fl {

/// A server's status line and headers, with the blank line after them (RFC 2326, section 7).
class RtspReply {
 public:
  explicit RtspReply(std::string head) : head_(std::move(head)) {}

  /// Throws if the first line is no status line.
  int status() const;

  /// False, and no error, for a request that the server sends of its own.
  bool has_status(int code) const;

  size_t content_length() const;

  /// The values of WWW-Authenticate.
  std::vector<std::string> challenges() const { return all("www-authenticate"); }

  /// The session's identifier, and the seconds for which it may be silent, or 0 if none are stated.
  std::string session() const;
  int session_timeout() const;

 private:
  /// The values of the header `name`, which is in lower case.
  std::vector<std::string> all(std::string_view name) const;
  std::string first(std::string_view name) const;

  std::string head_;
};

/// Gives exactly the next `count` bytes of a connection, or throws.
using ReadBytes = std::function<std::string(size_t count)>;

/// Reads one whole message, and drops its body. Gives nothing for an interleaved RTCP report.
std::optional<RtspReply> read_rtsp_message(const ReadBytes& read);

}  // namespace fl
