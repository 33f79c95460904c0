#pragma once

#include <span>
#include <vector>

#include "codec/common/job.hpp"
#include "codec/h264/slices.hpp"

namespace fl::h264 {

/// A picture in Annex B form: `parameter_sets`, and then a NAL unit for each slice that is not
/// empty. `bytes` is the buffer that the slices' data was written to.
std::vector<uint8_t> access_unit(std::span<const uint8_t> parameter_sets,
                                 const PictureHeader& header, MbGrid grid,
                                 std::span<const SliceData> slices, const uint8_t* bytes);

}  // namespace fl::h264
