#include "net/rtsp_session.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

constexpr int unauthorized = 401;
constexpr int session_not_found = 454;
constexpr std::string_view line_end = "\r\n";
constexpr size_t longest_head = 16384;

[[noreturn]] void not_rtsp() {
  fail(Fault::io, "its answer is not RTSP");
}

}  // namespace

/// A status line and headers, with the blank line after them.
class RtspSession::Reply {
 public:
  explicit Reply(std::string head) : head_(std::move(head)) {}

  int status() const {
    constexpr std::string_view version = "RTSP/1.0 ";
    if (!head_.starts_with(version)) not_rtsp();
    return parse_number<int>(head_.substr(version.size(), 3)).value_or(0);
  }

  /// A server may also send a request of its own.
  bool has_status(int code) const { return head_.starts_with("RTSP/1.0 ") && status() == code; }

  /// The values of the header `name`, which is in lower case.
  std::vector<std::string> all(std::string_view name) const {
    const std::string lowered = lower_case(head_);
    const std::string key = fmt::format("{}{}:", line_end, name);
    std::vector<std::string> values;
    for (size_t at = 0; (at = lowered.find(key, at)) != std::string::npos;) {
      at = head_.find_first_not_of(" \t", at + key.size());
      values.push_back(head_.substr(at, head_.find_first_of(line_end, at) - at));
    }
    return values;
  }

  std::string first(std::string_view name) const {
    const std::vector<std::string> values = all(name);
    return values.empty() ? "" : values.front();
  }

 private:
  std::string head_;
};

RtspSession::RtspSession(const Address& address, std::string_view sdp, Waiting waiting)
    : socket_(address, std::move(waiting)),
      url_(address.shown() + address.query),
      authorization_(address.user, address.password) {
  ask({"OPTIONS", url_});
  ask({"ANNOUNCE", url_,
       fmt::format("Content-Type: application/sdp\r\nContent-Length: {}\r\n", sdp.size()), sdp});
  // "streamid=0" is what libavformat's description calls the stream.
  const Reply reply = ask({"SETUP", url_ + "/streamid=0",
                           "Transport: RTP/AVP/TCP;unicast;interleaved=0-1;mode=record\r\n"});
  const std::string session = reply.first("session");
  session_ = session.substr(0, session.find(';'));
  constexpr std::string_view timeout = "timeout=";
  if (const size_t at = session.find(timeout); at != std::string::npos) {
    const int seconds = parse_number<uint16_t>(session.substr(at + timeout.size())).value_or(0);
    if (seconds > 0) longest_quiet_ms_ = std::min(longest_quiet_ms_, seconds * 1000 / 3);
  }
  ask({"RECORD", url_, "Range: npt=0.000-\r\n"});
}

void RtspSession::send(std::span<const uint8_t> interleaved_packets) {
  read_what_has_come();
  socket_.send(interleaved_packets);
  quiet_too_long_ = Deadline::after_ms(longest_quiet_ms_);
}

bool RtspSession::keep_alive() {
  read_what_has_come();
  if (!quiet_too_long_.passed()) return false;
  send_request({"OPTIONS", url_});
  return true;
}

void RtspSession::tear_down() {
  send_request({"TEARDOWN", url_});
  // Closing with a report unread would reset the connection, and lose the frames still on their
  // way.
  socket_.wait_until_taken();
  try {
    while (replies_ < requests_) read_reply();
  } catch (const PeerClosed&) {
    if (socket_.taken() < socket_.sent()) throw;
  }
}

/// The server's reports are of no use here, but unread they would in time block it.
void RtspSession::read_what_has_come() {
  constexpr int most_messages = 64;
  for (int count = 0; count < most_messages && socket_.is_readable(); ++count) {
    const std::optional<Reply> reply = read_message(Socket::timeout_deadline());
    if (reply && reply->has_status(session_not_found)) fail(Fault::io, "it has ended the session");
  }
}

RtspSession::Reply RtspSession::ask(const Request& request) {
  send_request(request);
  Reply reply = read_reply();
  if (reply.status() == unauthorized && authorization_.meet(reply.all("www-authenticate"))) {
    send_request(request);
    reply = read_reply();
  }
  if (reply.status() == unauthorized) {
    fail(Fault::io, "it wants a valid user and password, as in rtsp://USER:PASSWORD@HOST/PATH");
  }
  // Some servers do not know OPTIONS, and others wait for it. Their words might echo a password.
  if (reply.status() / 100 != 2 && request.method != "OPTIONS") {
    fail(Fault::io, "it refuses {} with status {}", request.method, reply.status());
  }
  return reply;
}

void RtspSession::send_request(const Request& request) {
  const std::string text = fmt::format(
      "{} {} RTSP/1.0\r\nCSeq: {}\r\nUser-Agent: framelane\r\n{}{}{}\r\n{}", request.method,
      request.url, ++requests_, session_.empty() ? "" : fmt::format("Session: {}\r\n", session_),
      authorization_.header(request.method, request.url), request.headers, request.body);
  socket_.send({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  quiet_too_long_ = Deadline::after_ms(longest_quiet_ms_);
}

RtspSession::Reply RtspSession::read_reply() {
  for (const Deadline deadline = Socket::timeout_deadline();;) {
    if (std::optional<Reply> reply = read_message(deadline)) return *std::move(reply);
  }
}

/// Gives nothing for a report.
std::optional<RtspSession::Reply> RtspSession::read_message(Deadline deadline) {
  std::string head = read(1, deadline);
  if (head == "$") {  // Then come its channel, size and bytes.
    const std::string start = read(3, deadline);
    read(static_cast<uint8_t>(start[1]) << 8 | static_cast<uint8_t>(start[2]), deadline);
    return std::nullopt;
  }
  while (!head.ends_with("\r\n\r\n")) {
    if (head.size() > longest_head) not_rtsp();
    head += read(1, deadline);
  }
  Reply reply(std::move(head));
  read(parse_number<uint16_t>(reply.first("content-length")).value_or(0), deadline);
  ++replies_;
  return reply;
}

std::string RtspSession::read(size_t count, Deadline deadline) {
  std::string text(count, '\0');
  for (std::span<char> rest = text; !rest.empty();) {
    socket_.wait(Direction::in, deadline);
    rest = rest.subspan(socket_.receive(rest).size());
  }
  return text;
}

}  // namespace fl
