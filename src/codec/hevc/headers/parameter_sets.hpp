#pragma once

#include <vector>

#include "codec/common/settings.hpp"
#include "codec/hevc/stages.hpp"
#include "codec/video_level.hpp"

namespace fl::hevc {

inline constexpr int log2_max_pic_order_cnt_lsb = 8;
inline constexpr int init_qp = 26;

/// The VPS, SPS and PPS, in Annex B form.
std::vector<uint8_t> parameter_sets(const Settings& settings, const Sequence& sequence,
                                    const VideoLevel& level);

}  // namespace fl::hevc
