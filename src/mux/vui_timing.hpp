#pragma once

#include <vector>

#include "mux/sink.hpp"

namespace fl {

/// A copy of an Annex B stream whose VUI and VPS timing states `rate` in place of the track's. If
/// `rate` is faster, the level is raised to one that allows it at the mean packet size of `so_far`.
std::vector<uint8_t> with_rate(std::span<const uint8_t> stream, const Track& track, FrameRate rate,
                               Tally so_far);

}  // namespace fl
