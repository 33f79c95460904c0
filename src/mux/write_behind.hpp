#pragma once

#include <memory>

#include "mux/sink.hpp"

namespace fl {

/// Feeds `sink` from a thread of its own, so that a disk that pauses holds nobody up until a
/// quarter of a second of packets has gathered. A failure is thrown by a later call, at the latest
/// by close().
std::unique_ptr<Sink> write_behind(std::unique_ptr<Sink> sink, FrameRate rate);

}  // namespace fl
