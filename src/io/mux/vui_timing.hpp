#pragma once

#include <vector>

#include "io/sink.hpp"

namespace fl {

/// A copy of an Annex B stream whose parameter sets state `rate` where they stated the track's.
std::vector<uint8_t> with_rate(std::span<const uint8_t> stream, const Track& track, FrameRate rate);

}  // namespace fl
