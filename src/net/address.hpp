#pragma once

#include <string>
#include <string_view>

namespace fl {

/// rtsp://[USER:PASSWORD@]HOST[:PORT]/PATH[?QUERY] or udp://HOST:PORT.
struct Address {
  enum class Scheme { rtsp, udp };

  Scheme scheme = Scheme::rtsp;
  std::string user;
  std::string password;
  std::string host;  ///< Without the brackets of IPv6.
  int port = 0;
  std::string path;
  std::string query;  ///< With its question mark.

  /// Without the user, the password and the query, in which some servers take a password too.
  std::string shown() const;
};

/// What stands before "://", or nothing if `text` is no URL.
std::string_view scheme_of(std::string_view text);

/// A user without a password gets that of FRAMELANE_RTSP_PASSWORD. Its errors quote no part that
/// could be a password.
Address parse_address(std::string_view url);

}  // namespace fl
