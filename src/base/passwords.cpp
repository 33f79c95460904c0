#include "base/passwords.hpp"

#include <algorithm>
#include <array>

namespace fl {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view word_ends = " '\"\n";

/// The part of a message from `start` to before `end`. It is empty if there is none.
struct Secret {
  size_t start = 0;
  size_t end = 0;
};

/// Whether `word` comes just before `end`, in any letter case.
bool ends_with_word(std::string_view text, size_t end, std::string_view word) {
  const auto same = [](char letter, char lower) { return (letter | 0x20) == lower; };
  return end >= word.size() &&
         std::ranges::equal(text.substr(end - word.size(), word.size()), word, same);
}

/// The position just after the first URL scheme at or after `from`. "rtsp:" counts with any number
/// of slashes, since normalising a path leaves only one.
size_t after_scheme(std::string_view text, size_t from) {
  for (size_t colon = from; (colon = text.find(':', colon)) != nowhere; ++colon) {
    if (ends_with_word(text, colon, "rtsp") || text.substr(colon).starts_with("://")) {
      return text.find_first_not_of("/\\", colon + 1);
    }
  }
  return nowhere;
}

/// A password may hold anything, spaces and quotes too, so it is taken to reach to the last @.
Secret user_and_password(std::string_view text) {
  const size_t at = text.rfind('@');
  if (at == nowhere) return {};
  for (size_t start = 0; (start = after_scheme(text, start)) < at;) {
    constexpr std::string_view usage = "USER:PASSWORD@";
    if (text.substr(0, at + 1).ends_with(usage)) return user_and_password(text.substr(0, at));
    // An address with a user has a colon or an @ before its first space.
    if (text.find_first_of(":@", start) < text.find_first_of(" \n", start)) return {start, at};
  }
  // Without a scheme, "user:password@host/path".
  const size_t word = text.find_last_of(word_ends, at) + 1;
  const size_t colon = text.find(':', word);
  const bool has_path = text.find_first_of(":/", at) < text.find_first_of(word_ends, at);
  return colon < at && has_path ? Secret{colon + 1, at} : Secret{};
}

/// Some servers take the password in the query.
Secret query(std::string_view text, size_t from) {
  for (size_t start = from; (start = after_scheme(text, start)) != nowhere;) {
    const size_t end = std::min(text.find_first_of(word_ends, start), text.size());
    if (const size_t mark = text.find('?', start); mark < end) return {mark + 1, end};
  }
  return {};
}

/// Some network video recorders take the password in the path, as in
/// "/user=me&password=word&channel=1".
Secret named_password(std::string_view text, size_t from) {
  const size_t address = after_scheme(text, 0);
  for (size_t sign = std::max(from, address); (sign = text.find('=', sign)) != nowhere; ++sign) {
    const auto is_name = [&](std::string_view name) { return ends_with_word(text, sign, name); };
    if (std::ranges::none_of(std::array{"password", "passwd", "pass", "pwd"}, is_name)) continue;
    const size_t end = std::min(text.find_first_of(word_ends, sign), text.find('&', sign));
    return {sign + 1, std::min(end, text.size())};
  }
  return {};
}

/// Puts up to three stars in the secret's place.
std::string_view cut(std::span<char> message, std::string_view text, Secret secret) {
  const size_t stars = std::min<size_t>(secret.end - secret.start, 3);
  char* const rest = std::fill_n(message.data() + secret.start, stars, '*');
  if (secret.start + stars < secret.end) std::ranges::copy(text.substr(secret.end), rest);
  return {message.data(), text.size() - (secret.end - secret.start - stars)};
}

}  // namespace

std::string_view hide_passwords(std::span<char> message) noexcept {
  std::string_view text(message.data(), message.size());
  text = cut(message, text, user_and_password(text));
  for (const auto find : {query, named_password}) {
    for (Secret secret; (secret = find(text, secret.start)).start != 0;) {
      text = cut(message, text, secret);
    }
  }
  return text;
}

}  // namespace fl
