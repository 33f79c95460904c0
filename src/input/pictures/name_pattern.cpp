#include "input/pictures/name_pattern.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace fl {
namespace {

constexpr std::string_view our_placeholder = "{frame}";

size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

/// The bytes of its first character, in UTF-8.
size_t leading_character(std::string_view text) {
  size_t length = 1;
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;
  return length;
}

/// From the inside of "[a-c_]" or "[!0]".
std::bitset<256> choices_in(std::string_view list) {
  const bool negated = list.size() > 1 && (list[0] == '!' || list[0] == '^');
  std::bitset<256> choices;
  for (size_t i = negated ? 1 : 0; i < list.size(); ++i) {
    const int first = static_cast<uint8_t>(list[i]);
    if (i + 2 < list.size() && list[i + 1] == '-') i += 2;
    for (int letter = first; letter <= static_cast<uint8_t>(list[i]); ++letter) choices.set(letter);
  }
  return negated ? ~choices : choices;
}

}  // namespace

NamePattern::NamePattern(std::string_view text, bool numbered) {
  const bool ours = numbered && text.find(our_placeholder) != std::string_view::npos;
  for (const bool printf_style : {numbered && !ours, false}) {
    parts_.clear();
    for (std::string_view rest = text; !rest.empty();) {
      Part& part = parts_.emplace_back(part_at(rest, ours, printf_style));
      rest.remove_prefix(part.spelling.size());
      if (part.spelling == "%%") part.spelling = "%";
    }
    if (!printf_style || numbers() > 0) break;
  }
}

NamePattern::Part NamePattern::part_at(std::string_view text, bool ours, bool printf_style) {
  using enum Part::Kind;
  const auto first = [&](size_t count) { return std::string(text.substr(0, count)); };
  if (ours && text.starts_with(our_placeholder)) return {number, first(our_placeholder.size())};
  if (printf_style && text[0] == '%') {
    const size_t end = 1 + leading_digits(text.substr(1));
    if (text.substr(end, 1) == "d") return {number, first(end + 1)};
    if (text.starts_with("%%")) return {letter, first(2)};
  }
  if (text[0] == '*') return {anything, first(1)};
  if (text[0] == '?') return {one_of, first(1), std::bitset<256>().set()};
  if (const size_t end = text.find(']', 2); text[0] == '[' && end != std::string_view::npos) {
    const std::string_view list = text.substr(1, end - 1);
    const bool holds_number = list.find(our_placeholder) != std::string_view::npos ||
                              (printf_style && list.find('%') != std::string_view::npos);
    if (!holds_number) return {one_of, first(end + 1), choices_in(list)};
  }
  return {letter, first(1)};
}

bool NamePattern::is_plain() const {
  return std::ranges::count(parts_, Part::Kind::letter, &Part::kind) == std::ssize(parts_);
}

int NamePattern::numbers() const {
  return static_cast<int>(std::ranges::count(parts_, Part::Kind::number, &Part::kind));
}

/// Backtracks, and remembers where it has been, so that many wildcards cannot make it slow.
struct NamePattern::Search {
  const std::vector<Part>& parts;
  std::set<std::pair<size_t, size_t>> tried{};
  std::string_view number{};

  bool fits(size_t index, std::string_view name) {
    if (index == parts.size()) return name.empty();
    const Part& part = parts[index];
    if (part.kind != Part::Kind::letter && !tried.emplace(index, name.size()).second) return false;
    const auto takes = [&](size_t length) { return fits(index + 1, name.substr(length)); };
    if (part.kind == Part::Kind::anything) {
      return takes(0) || (!name.empty() && fits(index, name.substr(1)));
    }
    if (part.kind == Part::Kind::number) {
      size_t length = leading_digits(name);
      while (length > 0 && !takes(length)) --length;
      if (number.empty()) number = name.substr(0, length);
      return length > 0;
    }
    // Brackets also stand for themselves, as they are common in names.
    if (name.starts_with(part.spelling) && takes(part.spelling.size())) return true;
    return !name.empty() && part.choices[static_cast<uint8_t>(name[0])] &&
           takes(leading_character(name));
  }
};

std::optional<std::string_view> NamePattern::match(std::string_view name) const {
  constexpr size_t most_parts = 1024;  // No name is as long, and each part is a level of recursion.
  if (parts_.empty() || parts_.size() > most_parts) return std::nullopt;
  if (name.starts_with('.') && parts_[0].spelling != ".") return std::nullopt;
  Search search{parts_};
  return search.fits(0, name) ? std::optional(search.number) : std::nullopt;
}

bool in_natural_order(std::string_view a, std::string_view b) {
  // Takes a number, which sorts where its first digit would, or else one letter in lower case.
  const auto take = [](std::string_view& text) {
    std::string_view digits = text.substr(0, leading_digits(text));
    const char letter = digits.empty() ? lower_case(text.substr(0, 1))[0] : '0';
    text.remove_prefix(std::max<size_t>(digits.size(), 1));
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::tuple(static_cast<uint8_t>(letter), digits.size(), digits);
  };
  std::string_view rest_of_a = a;
  std::string_view rest_of_b = b;
  while (!rest_of_a.empty() && !rest_of_b.empty()) {
    if (const auto order = take(rest_of_a) <=> take(rest_of_b); order != 0) return order < 0;
  }
  return rest_of_a.empty() && rest_of_b.empty() ? a < b : rest_of_a.empty();
}

}  // namespace fl
