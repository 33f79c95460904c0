#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fl {

/// ASCII only, whatever the host's locale.
std::string lower_case(std::string_view text);

/// The fewest insertions, deletions, substitutions and swaps of neighbours between two words.
int edit_distance(std::string_view a, std::string_view b);

/// "a", "a or b", "a, b or c".
std::string list_alternatives(const std::vector<std::string>& words);

/// Up to five of `names` that `wrong` may have been meant for, the likeliest first.
std::vector<std::string> near_names(std::string_view wrong, const std::vector<std::string>& names);

/// Foreign text for one line of a terminal or a log. Each control character, and each byte that is
/// not UTF-8, becomes "\xNN".
std::string printable(std::string_view text);

/// The same between double quotes.
std::string in_quotes(std::string_view text);

/// "1 frame", "2 frames".
std::string count_of(int64_t count, std::string_view noun);

/// The number that is all of `text`, if there is one and it fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace fl
