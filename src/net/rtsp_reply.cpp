#include "net/rtsp_reply.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

constexpr std::string_view rtsp_version = "RTSP/1.0 ";
constexpr std::string_view line_end = "\r\n";
constexpr size_t longest_head = 16384;

[[noreturn]] void not_rtsp() {
  fail(Fault::io, "its answer is not RTSP");
}

}  // namespace

int RtspReply::status() const {
  if (!head_.starts_with(rtsp_version)) not_rtsp();
  return parse_number<int>(head_.substr(rtsp_version.size(), 3)).value_or(0);
}

bool RtspReply::has_status(int code) const {
  return head_.starts_with(rtsp_version) && status() == code;
}

size_t RtspReply::content_length() const {
  return parse_number<uint16_t>(first("content-length")).value_or(0);
}

std::string RtspReply::session() const {
  const std::string value = first("session");
  return value.substr(0, value.find(';'));
}

int RtspReply::session_timeout() const {
  constexpr std::string_view key = "timeout=";
  const std::string value = first("session");
  const size_t at = value.find(key);
  if (at == std::string::npos) return 0;
  return parse_number<uint16_t>(value.substr(at + key.size())).value_or(0);
}

std::vector<std::string> RtspReply::all(std::string_view name) const {
  const std::string lowered = lower_case(head_);
  const std::string key = fmt::format("{}{}:", line_end, name);
  std::vector<std::string> values;
  for (size_t at = 0; (at = lowered.find(key, at)) != std::string::npos;) {
    at = head_.find_first_not_of(" \t", at + key.size());
    values.push_back(head_.substr(at, head_.find_first_of(line_end, at) - at));
  }
  return values;
}

std::string RtspReply::first(std::string_view name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? "" : values.front();
}

std::optional<RtspReply> read_rtsp_message(const ReadBytes& read) {
  std::string head = read(1);
  if (head == "$") {  // Then come its channel, size and bytes.
    const std::string start = read(3);
    read(static_cast<uint8_t>(start[1]) << 8 | static_cast<uint8_t>(start[2]));
    return std::nullopt;
  }
  while (!head.ends_with("\r\n\r\n")) {
    if (head.size() > longest_head) not_rtsp();
    head += read(1);
  }
  RtspReply reply(std::move(head));
  read(reply.content_length());
  return reply;
}

}  // namespace fl
