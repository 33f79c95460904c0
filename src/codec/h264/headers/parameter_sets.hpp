#pragma once

#include <cstdint>
#include <vector>

#include "format/frame_rate.hpp"
#include "format/image.hpp"

namespace fl::h264 {

/// The SPS and the PPS, in Annex B form.
std::vector<uint8_t> parameter_sets(Size size, Colour colour, FrameRate rate, int level_idc,
                                    bool cabac);

}  // namespace fl::h264
