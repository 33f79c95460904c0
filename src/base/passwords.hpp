#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fl {

/// Cuts from a message what could be the password of an address that it quotes, also a misspelt or
/// misplaced one. Returns what is left. It works in place, as messages are made when memory is out.
std::string_view hide_passwords(std::span<char> message) noexcept;

inline std::string without_passwords(std::string message) {
  message.resize(hide_passwords(message).size());
  return message;
}

}  // namespace fl
