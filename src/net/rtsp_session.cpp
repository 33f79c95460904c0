#include "net/rtsp_session.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fl {
namespace {

constexpr int unauthorized = 401;
constexpr int session_not_found = 454;

}  // namespace

RtspSession::RtspSession(const Address& address, std::string_view sdp, Waiting waiting)
    : socket_(address, std::move(waiting)),
      url_(address.shown() + address.query),
      authorization_(address.user, address.password) {
  ask({"OPTIONS", url_});
  ask({"ANNOUNCE", url_,
       fmt::format("Content-Type: application/sdp\r\nContent-Length: {}\r\n", sdp.size()), sdp});
  // "streamid=0" is what libavformat's description calls the stream.
  const RtspReply reply = ask({"SETUP", url_ + "/streamid=0",
                               "Transport: RTP/AVP/TCP;unicast;interleaved=0-1;mode=record\r\n"});
  session_ = reply.session();
  if (const int seconds = reply.session_timeout(); seconds > 0) {
    longest_quiet_ms_ = std::min(longest_quiet_ms_, seconds * 1000 / 3);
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
    const std::optional<RtspReply> reply = read_message(Socket::timeout_deadline());
    if (reply && reply->has_status(session_not_found)) fail(Fault::io, "it has ended the session");
  }
}

RtspReply RtspSession::ask(const Request& request) {
  send_request(request);
  RtspReply reply = read_reply();
  if (reply.status() == unauthorized && authorization_.meet(reply.challenges())) {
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

RtspReply RtspSession::read_reply() {
  for (const Deadline deadline = Socket::timeout_deadline();;) {
    if (std::optional<RtspReply> reply = read_message(deadline)) return *std::move(reply);
  }
}

std::optional<RtspReply> RtspSession::read_message(Deadline deadline) {
  std::optional<RtspReply> reply =
      read_rtsp_message([&](size_t count) { return read(count, deadline); });
  if (reply) ++replies_;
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
