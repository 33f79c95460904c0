#include "net/address.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr int rtsp_port = 554;

/// Unlike a command line, the environment is not shown to other users.
constexpr const char* password_variable = "FRAMELANE_RTSP_PASSWORD";

bool is_word(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(lower_case(text), [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || marks.find(c) != nowhere;
  });
}

/// Removes the part of `text` from `at` on, and returns it.
std::string_view take_from(std::string_view& text, size_t at) {
  const std::string_view tail = text.substr(std::min(at, text.size()));
  text.remove_suffix(tail.size());
  return tail;
}

/// A percent sign that starts no escape stands for itself.
std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* const digits = text.data() + i + 1;
    const bool escape = text[i] == '%' && i + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return plain;
}

bool is_control(unsigned char c) {
  return c < ' ' || c == 0x7F;
}

[[noreturn]] void refuse(Address::Scheme scheme, std::string_view flaw) {
  const bool rtsp = scheme == Address::Scheme::rtsp;
  fail(Fault::argument, "the {} address {}; write it as {}", rtsp ? "RTSP" : "UDP", flaw,
       rtsp ? "rtsp://[USER:PASSWORD@]HOST[:PORT]/PATH" : "udp://HOST:PORT");
}

void parse_host_and_port(std::string_view text, Address& address) {
  const bool bracketed = text.starts_with('[');
  const std::string_view port = take_from(text, text.find(':', bracketed ? text.find(']') : 0));
  const bool ipv6 = bracketed && text.ends_with(']');
  address.host = ipv6 ? text.substr(1, text.size() - 2) : text;
  if (!is_word(address.host, ipv6 ? ":.%" : "-._")) refuse(address.scheme, "has no valid host");

  if (!port.empty()) {
    address.port = parse_number<uint16_t>(port.substr(1)).value_or(0);
  } else if (address.scheme == Address::Scheme::rtsp) {
    address.port = rtsp_port;
  }
  if (address.port == 0) refuse(address.scheme, "has no port from 1 to 65535");
}

}  // namespace

std::string Address::shown() const {
  return fmt::format("{}://{}:{}{}", scheme == Scheme::rtsp ? "rtsp" : "udp",
                     host.find(':') == nowhere ? host : "[" + host + "]", port, path);
}

std::string_view scheme_of(std::string_view text) {
  const bool separated = !take_from(text, text.find("://")).empty();
  return separated && is_word(text, "+-") ? text : std::string_view();
}

Address parse_address(std::string_view url) {
  const std::string scheme = lower_case(scheme_of(url));
  if (scheme != "rtsp" && scheme != "udp") {
    fail(Fault::argument, "cannot publish to {}; use rtsp://HOST/PATH or udp://HOST:PORT",
         scheme.empty() ? "an address without a scheme" : scheme + "://");
  }
  Address address;
  address.scheme = scheme == "rtsp" ? Address::Scheme::rtsp : Address::Scheme::udp;
  // These would end a line or a field of a request.
  if (std::ranges::any_of(url, is_control) || url.find_first_of(" \"") != nowhere) {
    refuse(address.scheme, "holds a space, a quote or a control character");
  }

  std::string_view rest = url.substr(scheme.size() + 3);
  address.query = take_from(rest, rest.find('?'));
  address.path = take_from(rest, rest.find('/'));
  if ((address.path + address.query).find('@') != nowhere) {
    refuse(address.scheme, "has an @ after a / or a ?, which need %40, %2F and %3F as data");
  }
  const size_t at = rest.rfind('@');
  if (at != nowhere) {
    std::string_view user = rest.substr(0, at);
    const std::string_view password = take_from(user, user.find(':'));
    address.user = unescape(user);
    if (!password.empty()) {
      address.password = unescape(password.substr(1));
    } else if (const char* const secret = std::getenv(password_variable)) {
      address.password = secret;
    }
    if (std::ranges::any_of(address.user, is_control)) refuse(address.scheme, "has no valid user");
    rest.remove_prefix(at + 1);
  }
  parse_host_and_port(rest, address);

  if (address.path.ends_with('/')) address.path.pop_back();
  // FFmpeg's users often add pkt_size=1316. It is accepted, as datagrams have that size anyway.
  const bool options = !address.query.empty() && address.query != "?pkt_size=1316";
  if (address.scheme == Address::Scheme::udp &&
      (at != nowhere || !address.path.empty() || options)) {
    refuse(address.scheme, "takes no user, path or options");
  }
  return address;
}

}  // namespace fl
