#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

/// How messages name options, so that their reader can paste the advice.
namespace fl {

/// As the fields of C and C++ structs, as Python's keywords, or as a command line's flags.
enum class Spelling { fields, keywords, flags };

/// For the whole process.
void set_spelling(Spelling spelling);
Spelling spelling();

/// For an option whose spellings differ by more than their punctuation.
std::string spelled(std::string_view field, std::string_view keyword, std::string_view flag);

/// "the option fps", or "--fps".
std::string option(std::string_view name);

/// `white = 4095`, `white=4095` or `--white 4095`. Where the language would, it quotes a word.
template <class Value>
std::string option(std::string_view name, const Value& value) {
  std::string bare;
  if constexpr (std::is_floating_point_v<Value>) {
    bare = fmt::format("{:g}", value);
  } else {
    bare = fmt::format("{}", value);
  }
  const std::string literal = std::is_arithmetic_v<Value> ? bare : fmt::format("\"{}\"", bare);
  return spelled(fmt::format("{} = {}", name, literal), fmt::format("{}={}", name, literal),
                 fmt::format("--{} {}", name, bare));
}

/// `overwrite = true`, `overwrite=True` or `--overwrite`.
std::string switched_on(std::string_view name);

/// Two options that are given together.
std::string both_options(std::string_view first, std::string_view second);

}  // namespace fl
