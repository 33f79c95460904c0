#pragma once

#include <linux/videodev2.h>

#include <array>
#include <cstdint>

/// The numbers that NVIDIA adds to V4L2. Its v4l2_nv_extensions.h does not compile beside current
/// kernels' headers, and to the kernel's own drivers some of these mean something else.
namespace fl::v4l2::jetson {

inline constexpr uint32_t hevc_fourcc = v4l2_fourcc('H', '2', '6', '5');
inline constexpr uint32_t p010_fourcc = v4l2_fourcc('P', 'M', '1', '0');

inline constexpr uint32_t hevc_profile = V4L2_CID_CODEC_BASE + 513;
inline constexpr uint32_t idr_interval = V4L2_CID_CODEC_BASE + 514;
inline constexpr uint32_t b_frames = V4L2_CID_CODEC_BASE + 534;
inline constexpr uint32_t parameter_sets_at_idr = V4L2_CID_CODEC_BASE + 535;
inline constexpr uint32_t qp_range = V4L2_CID_CODEC_BASE + 539;
inline constexpr uint32_t hardware_preset = V4L2_CID_CODEC_BASE + 540;
inline constexpr uint32_t insert_vui = V4L2_CID_CODEC_BASE + 546;
inline constexpr uint32_t full_range = V4L2_CID_CODEC_BASE + 548;
inline constexpr uint32_t highest_clock = V4L2_CID_CODEC_BASE + 554;
inline constexpr uint32_t initial_qp = V4L2_CID_CODEC_BASE + 574;

/// What `initial_qp` and `qp_range` point to: values for I, P and B pictures, and then room for the
/// reserved words that later releases have added.
using QpStruct = std::array<uint32_t, 16>;

inline constexpr int32_t profile_main = 0;
inline constexpr int32_t profile_main_10 = 1;
inline constexpr int32_t preset_ultrafast = 1;
inline constexpr int32_t preset_fast = 2;

}  // namespace fl::v4l2::jetson
