#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fl {

/// A pattern for the name of a file or a folder.
class NamePattern {
 public:
  /// With `numbered`, {frame} or else a printf-style %d stands for digits. In a name with the
  /// latter, %% is a per cent sign.
  NamePattern(std::string_view text, bool numbered);

  bool is_plain() const;
  int numbers() const;

  /// If the name fits, the digits that stand for the last number, or none if there is no number.
  /// As in a shell, no wildcard stands for the dot that starts a hidden name.
  std::optional<std::string_view> match(std::string_view name) const;

 private:
  struct Part {
    enum class Kind { letter, one_of, anything, number } kind;
    std::string spelling{};
    std::bitset<256> choices{};
  };
  struct Search;

  static Part part_at(std::string_view text, bool ours, bool printf_style);

  std::vector<Part> parts_;
};

/// Orders names by their text, but runs of digits by their values: "a9" comes before "a10".
bool in_natural_order(std::string_view a, std::string_view b);

}  // namespace fl
