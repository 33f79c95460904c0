#pragma once

#include <vector>

#include "mux/sink.hpp"

namespace fl {

/// A copy of an Annex B stream whose parameter sets state `rate` where they stated the track's.
/// If that is faster, their level rises to one that allows it at this mean size of a packet.
std::vector<uint8_t> with_rate(std::span<const uint8_t> stream, const Track& track, FrameRate rate,
                               Tally so_far);

}  // namespace fl
