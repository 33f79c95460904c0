#pragma once

#include "base/channel.hpp"
#include "pipeline/branch.hpp"
#include "pipeline/packet_sinks.hpp"

namespace fl {

/// One of the encoder's frames, filled.
struct Developed {
  Reservation pixels;
  Arrival arrival;
  Controls controls;
};

/// Feeds an encoder until `frames` is drained. It starts each segment with a key frame, and while
/// no frames come it makes the encoder and the sinks give up what they hold.
void run_encode_loop(Channel<Developed>& frames, Encoder& encoder, PacketSinks& sinks,
                     int64_t segment_ns, const PacketHandler& write);

}  // namespace fl
