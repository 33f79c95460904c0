#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace fl::v4l2 {

/// A driver's buffer or a dma-buf, in this process's memory. It may outlive the descriptor.
class Mapping {
 public:
  Mapping() = default;
  /// Throws Fault::memory.
  Mapping(int descriptor, size_t bytes, size_t offset = 0);
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  std::span<uint8_t> bytes_;
};

}  // namespace fl::v4l2
