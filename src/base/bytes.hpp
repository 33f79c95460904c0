#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace fl {

inline std::span<const uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// Bytes that never change, and last as long as any copy of this does.
class SharedBytes : public std::span<const uint8_t> {
 public:
  SharedBytes() = default;

  /// `owner` keeps `bytes` as they are.
  SharedBytes(std::span<const uint8_t> bytes, std::shared_ptr<const void> owner)
      : span(bytes), owner_(std::move(owner)) {}

  explicit SharedBytes(std::vector<uint8_t> bytes)
      : SharedBytes(std::make_shared<const std::vector<uint8_t>>(std::move(bytes))) {}

  static SharedBytes copy_of(std::span<const uint8_t> bytes) {
    return SharedBytes(std::vector(bytes.begin(), bytes.end()));
  }

 private:
  explicit SharedBytes(const std::shared_ptr<const std::vector<uint8_t>>& bytes)
      : SharedBytes(*bytes, bytes) {}

  std::shared_ptr<const void> owner_;
};

}  // namespace fl
