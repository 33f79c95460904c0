// Addresses, and what a server answers. All comes from memory: no socket is opened.

#include "base/passwords.hpp"
#include "fuzz/target.hpp"
#include "net/address.hpp"
#include "net/authorization.hpp"
#include "net/rtsp_reply.hpp"

namespace fl::fuzz {
namespace {

bool is_one_line(std::string_view text) {
  return text.find_first_of("\r\n") == std::string_view::npos;
}

void parse_url(const std::string& url) {
  const Address address = parse_address(url);
  require(address.port > 0 && address.port < 65536, "a port has 16 bits");
  const std::string shown = address.shown() + address.query;
  require(is_one_line(shown + address.user) && !holds(shown, " "), "it fits into a request");
  const Address again = parse_address(shown);
  require(again.host == address.host && again.port == address.port && again.user.empty(),
          "what is shown names the same server, and no user");
}

/// The input is taken as a message, and then as the rest of a password.
void hide(const std::string& text) {
  require(without_passwords(text).size() <= text.size(), "a message does not grow");

  const std::string secret = "hunter2";
  // Advice on how to write an address is left readable, so its placeholder is no password.
  if (holds(text, secret) || holds(text, "USER:PASSWORD")) return;
  const auto is_hidden = [&](const std::string& address) {
    return !holds(without_passwords("cannot open '" + address + "': no such file"), secret);
  };
  require(is_hidden("rtsp://me:" + text + secret + "@host/path") &&
              is_hidden("rtsp://me:" + secret + text + "@host/path"),
          "a password is hidden, whatever it holds");
}

#if FRAMELANE_HAS_FFMPEG
/// The input is all that a server sends.
void read_replies(const std::string& input) {
  std::string_view rest = input;
  const ReadBytes read = [&](size_t count) {
    if (count > rest.size()) fail(Fault::io, "it closed the connection");
    const std::string_view bytes = rest.substr(0, count);
    rest.remove_prefix(count);
    return std::string(bytes);
  };
  Authorization authorization("me", "hunter2");
  while (!rest.empty()) {
    const std::optional<RtspReply> reply = read_rtsp_message(read);
    if (!reply) continue;
    require(reply->has_status(reply->status()), "a reply has its own status");
    require(is_one_line(reply->session()), "a session cannot add a line to a request");
    require(reply->session_timeout() >= 0, "a timeout is not negative");
    if (!authorization.meet(reply->challenges())) continue;
    const std::string header = authorization.header("SETUP", "rtsp://host/path");
    require(header.ends_with("\r\n") && is_one_line(header.substr(0, header.size() - 2)),
            "a challenge cannot add a line to a request");
  }
}
#endif

}  // namespace

std::vector<Target> network_targets() {
  std::vector<Target> targets{
      {"address",
       parse_url,
       {"rtsp://me:se%2Fcret@[::1]:8554/a/b?c=d", "rtsp://me@camera.local/x/",
        "udp://127.0.0.1:5000?pkt_size=1316"},
       {Fault::argument}},
      {"passwords",
       hide,
       {"cannot open 'rtsp://me:word@a/b?c=d': no", "me:word@a:554 rtsp:/a/user=me&pwd=word&b=1",
        "write it as rtsp://[USER:PASSWORD@]HOST"},
       {}}};
#if FRAMELANE_HAS_FFMPEG
  using namespace std::string_literals;
  targets.push_back(
      {"rtsp",
       read_replies,
       {"RTSP/1.0 200 OK\r\nSession: 12;timeout=60\r\nContent-Length: 2\r\n\r\nab$\1\0\2ab"s,
        "RTSP/1.0 401 No\r\nWWW-Authenticate: Basic realm=\"a\"\r\n\r\n",
        "RTSP/1.0 401 No\r\nWWW-Authenticate: Digest realm=\"a\", nonce=b, qop=\"auth\", "
        "opaque=\"c\", algorithm=MD5\r\n\r\n"},
       {Fault::io}});
#endif
  return targets;
}

}  // namespace fl::fuzz
