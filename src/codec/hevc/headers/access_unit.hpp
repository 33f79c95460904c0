#pragma once

#include <span>
#include <vector>

#include "codec/hevc/stages.hpp"
#include "codec/hevc/substreams.hpp"

namespace fl::hevc {

/// A picture in Annex B form: `parameter_sets`, and then its slices. `bytes` is the buffer that the
/// substreams were written to.
std::vector<uint8_t> access_unit(std::span<const uint8_t> parameter_sets,
                                 const PictureHeader& header, const Sequence& sequence,
                                 std::span<const Substream> substreams, const uint8_t* bytes);

}  // namespace fl::hevc
