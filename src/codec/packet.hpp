#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace fl {

/// One encoded frame. The bytes last for the call that delivers them.
struct Packet {
  std::span<const uint8_t> bytes;
  bool key = true;
};

using PacketHandler = std::function<void(const Packet&)>;

}  // namespace fl
