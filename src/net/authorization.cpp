#include "net/authorization.hpp"

extern "C" {
#include <libavutil/base64.h>
#include <libavutil/md5.h>
#include <libavutil/random_seed.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace fl {
namespace {

const uint8_t* bytes_of(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

std::string md5(const std::string& text) {
  std::array<uint8_t, 16> sum{};
  av_md5_sum(sum.data(), bytes_of(text), text.size());
  std::string hex;
  for (const uint8_t byte : sum) hex += fmt::format("{:02x}", byte);
  return hex;
}

std::string base64(const std::string& text) {
  std::vector<char> coded(AV_BASE64_SIZE(text.size()));
  return av_base64_encode(coded.data(), static_cast<int>(coded.size()), bytes_of(text),
                          static_cast<int>(text.size()));
}

/// The value of name=value or name="value" in a challenge, or nothing.
std::string parameter(const std::string& challenge, const std::string& name) {
  const size_t at = lower_case(challenge).find(name + "=");
  if (at == std::string::npos) return {};
  size_t start = at + name.size() + 1;
  const bool quoted = challenge[start] == '"';
  if (quoted) ++start;
  return challenge.substr(start, challenge.find(quoted ? '"' : ',', start) - start);
}

bool is_digest(const std::string& challenge) {
  const std::string algorithm = lower_case(parameter(challenge, "algorithm"));
  return lower_case(challenge).starts_with("digest") && (algorithm.empty() || algorithm == "md5");
}

bool is_basic(const std::string& challenge) {
  return lower_case(challenge).starts_with("basic");
}

}  // namespace

bool Authorization::meet(const std::vector<std::string>& challenges) {
  auto best = std::ranges::find_if(challenges, is_digest);
  if (best == challenges.end()) best = std::ranges::find_if(challenges, is_basic);
  if (best == challenges.end() || user_.empty()) return false;
  challenge_ = *best;
  answers_ = 0;
  return true;
}

std::string Authorization::header(std::string_view method, std::string_view url) {
  if (challenge_.empty()) return {};
  return fmt::format("Authorization: {}\r\n", is_digest(challenge_)
                                                  ? "Digest " + digest(method, url)
                                                  : "Basic " + base64(user_ + ":" + password_));
}

std::string Authorization::digest(std::string_view method, std::string_view url) {
  const std::string realm = parameter(challenge_, "realm");
  std::string salt = parameter(challenge_, "nonce");
  std::string fields =
      fmt::format(R"(username="{}", realm="{}", nonce="{}", uri="{}")", user_, realm, salt, url);
  if (!parameter(challenge_, "qop").empty()) {
    const uint32_t our_nonce = av_get_random_seed();
    salt += fmt::format(":{:08x}:{:08x}:auth", ++answers_, our_nonce);
    fields += fmt::format(R"(, qop=auth, nc={:08x}, cnonce="{:08x}")", answers_, our_nonce);
  }
  if (const std::string opaque = parameter(challenge_, "opaque"); !opaque.empty()) {
    fields += fmt::format(R"(, opaque="{}")", opaque);
  }
  const std::string who = md5(fmt::format("{}:{}:{}", user_, realm, password_));
  const std::string what = md5(fmt::format("{}:{}", method, url));
  return fmt::format(R"({}, response="{}")", fields, md5(who + ":" + salt + ":" + what));
}

}  // namespace fl
