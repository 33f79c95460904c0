#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/counters.hpp"
#include "frame/gpu.hpp"

namespace fl {

/// Keeps someone else's host memory page-locked. Frames wrapped inside it share its ownership.
class Pin : Immovable {
 public:
  static std::shared_ptr<Pin> create(Gpu& gpu, std::span<uint8_t> memory);

  /// The pin that covers an address, if one does.
  static std::shared_ptr<Pin> covering(const uint8_t* address);

  ~Pin();

 private:
  Pin(Gpu& gpu, std::span<uint8_t> memory);

  Gpu& gpu_;
  std::span<uint8_t> memory_;
  Counted counted_{registrations};
};

}  // namespace fl
