#include "base/spelling.hpp"

#include <atomic>

namespace fl {
namespace {

std::atomic<Spelling> chosen_spelling = Spelling::fields;

}  // namespace

void set_spelling(Spelling spelling) {
  chosen_spelling = spelling;
}

Spelling spelling() {
  return chosen_spelling;
}

std::string spelled(std::string_view field, std::string_view keyword, std::string_view flag) {
  const Spelling now = spelling();
  return std::string(now == Spelling::fields ? field : now == Spelling::keywords ? keyword : flag);
}

std::string option(std::string_view name) {
  return spelled("the option ", "the keyword ", "--").append(name);
}

std::string switched_on(std::string_view name) {
  return spelled(fmt::format("{} = true", name), fmt::format("{}=True", name),
                 fmt::format("--{}", name));
}

std::string both_options(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, spelled(", ", ", ", " "), second);
}

}  // namespace fl
