#pragma once

#include <functional>

#include "base/bytes.hpp"
#include "base/deadline.hpp"
#include "frame/stamp.hpp"

namespace fl {

/// What an encoder is given beside a frame's pixels, and puts into its packet untouched.
struct FrameProps {
  Identity identity{};
  int64_t pts = 0;             ///< Nanoseconds from the first frame. It increases.
  Clock::time_point pushed{};  ///< Latency is counted from here.
  /// Unless it is `ok`, the frame is missing, and the picture is another's that holds its place.
  FrameStatus status = FrameStatus::ok;
};

/// One encoded frame. Copies share its bytes.
struct Packet {
  /// With Codec::raw the bytes are one of the encoder's few input frames, so copy them rather than
  /// hold them for long.
  SharedBytes bytes;
  bool key = true;
  FrameProps props{};
  /// For the user's callback, during which it lasts: FFV1's Configuration Record.
  std::span<const uint8_t> configuration{};
};

using PacketHandler = std::function<void(const Packet&)>;

}  // namespace fl
