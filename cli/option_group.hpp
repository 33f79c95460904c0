#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <climits>
#include <utility>
#include <vector>

#include "failure.hpp"
#include "values.hpp"

namespace cli {

/// Adds options to one section of a command's help.
class Group {
 public:
  Group(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  Group titled(std::string title) const { return {command_, std::move(title)}; }

  /// `expected` completes "... is not" in the message for a value that `parse` refuses.
  template <class Target, class Parse>
  void value(const std::string& name, const std::string& placeholder, const std::string& help,
             Target& target, const Parse& parse, const std::string& expected) {
    const auto store = [=, parse = std::decay_t<Parse>(parse), &target](const std::string& text) {
      const auto parsed = parse(text);
      if (!parsed) wrong_call(fmt::format("{}: '{}' is not {}", name, text, expected));
      target = static_cast<Target>(*parsed);
    };
    command_.add_option_function<std::string>(name, store, help)
        ->type_name(placeholder)
        ->group(title_);
  }

  /// Sets `used` if that option is given, whatever its value.
  void note_use(const std::string& name, bool& used) {
    command_.get_option(name)->each([&used](const std::string&) { used = true; });
  }

  void text(const std::string& name, const std::string& placeholder, const std::string& help,
            std::string& target) {
    command_.add_option(name, target, help)->type_name(placeholder)->group(title_);
  }

  template <class Target>
  void integer(const std::string& name, const std::string& placeholder, const std::string& help,
               Target& target, int64_t least, int64_t most = INT64_MAX) {
    value(
        name, placeholder, help, target,
        [=](const std::string& text) { return parse_integer(text, least, most); },
        most >= INT_MAX ? fmt::format("a whole number of at least {}", least)
                        : fmt::format("a whole number from {} to {}", least, most));
  }

  template <class Enum, class Target>
  void choice(const std::string& name, const std::string& help, Target& target,
              const std::vector<std::pair<std::string, Enum>>& choices) {
    std::string names;
    for (const auto& entry : choices) names += (names.empty() ? "" : "|") + entry.first;
    const auto parse = [choices](const std::string& text) -> std::optional<Enum> {
      for (const auto& [word, meaning] : choices) {
        if (word == text) return meaning;
      }
      return std::nullopt;
    };
    value(name, names, help, target, parse, "one of " + names);
  }

  /// A text option that may be given more than once.
  void texts(const std::string& name, const std::string& placeholder, const std::string& help,
             std::vector<std::string>& target) {
    command_.add_option(name, target, help)
        ->allow_extra_args(false)
        ->type_name(placeholder)
        ->group(title_);
  }

  /// Each NAME=VALUE is appended to what `target` holds already.
  void features(const std::string& name, const std::string& help,
                std::vector<framelane::NamedText>& target) {
    const auto append = [name, &target](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        const size_t sign = text.find('=');
        if (sign == 0 || sign == std::string::npos) {
          wrong_call(fmt::format("{}: '{}' is not NAME=VALUE, such as Gain=6", name, text));
        }
        target.push_back({text.substr(0, sign), text.substr(sign + 1)});
      }
    };
    command_.add_option_function<std::vector<std::string>>(name, append, help)
        ->allow_extra_args(false)
        ->type_name("NAME=VALUE")
        ->group(title_);
  }

  void flag(const std::string& name, const std::string& help, bool& target) {
    command_.add_flag(name, target, help)->group(title_);
  }

 private:
  CLI::App& command_;
  std::string title_;
};

}  // namespace cli
