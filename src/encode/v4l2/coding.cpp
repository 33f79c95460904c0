#include "encode/v4l2/coding.hpp"

#include <linux/videodev2.h>

#include <algorithm>

namespace fl::v4l2 {
namespace {

/// From level 2 on, the kernel's menu has three entries for each whole number.
int32_t h264_level(const VideoLevel& level) {
  const int major = level.number / 10;
  const int minor = level.number % 10;
  return V4L2_MPEG_VIDEO_H264_LEVEL_2_0 + 3 * (major - 2) + minor;
}

/// The kernel's menu lists each level once, from the lowest.
int32_t hevc_level(const VideoLevel& level) {
  return static_cast<int32_t>(std::ranges::count_if(
      video_levels(VideoStandard::hevc),
      [&](const VideoLevel& other) { return !other.high_tier && other.number < level.number; }));
}

}  // namespace

Coding coding_for(const EncoderConfig& config) {
  const LevelChoice choice = choose_level(level_request(config));
  if (config.codec == Codec::h264) {
    return {.name = name_of(config.codec),
            .fourcc = V4L2_PIX_FMT_H264,
            .inspect = [](auto bytes) { return inspect(bytes, Codec::h264); },
            .intra_qp = V4L2_CID_MPEG_VIDEO_H264_I_FRAME_QP,
            .inter_qp = V4L2_CID_MPEG_VIDEO_H264_P_FRAME_QP,
            .min_qp = V4L2_CID_MPEG_VIDEO_H264_MIN_QP,
            .max_qp = V4L2_CID_MPEG_VIDEO_H264_MAX_QP,
            .choice = choice,
            .level = {V4L2_CID_MPEG_VIDEO_H264_LEVEL, h264_level(choice.level)},
            .highest_level = V4L2_MPEG_VIDEO_H264_LEVEL_6_2,
            .preferences = {
                {V4L2_CID_MPEG_VIDEO_H264_PROFILE, V4L2_MPEG_VIDEO_H264_PROFILE_HIGH},
                {V4L2_CID_MPEG_VIDEO_H264_ENTROPY_MODE, V4L2_MPEG_VIDEO_H264_ENTROPY_MODE_CABAC},
                {V4L2_CID_MPEG_VIDEO_H264_8X8_TRANSFORM, 1},
                {V4L2_CID_MPEG_VIDEO_H264_I_PERIOD, config.gop()}}};
  }
  return {.name = name_of(config.codec),
          .fourcc = V4L2_PIX_FMT_HEVC,
          .inspect = [](auto bytes) { return inspect(bytes, Codec::hevc); },
          .intra_qp = V4L2_CID_MPEG_VIDEO_HEVC_I_FRAME_QP,
          .inter_qp = V4L2_CID_MPEG_VIDEO_HEVC_P_FRAME_QP,
          .min_qp = V4L2_CID_MPEG_VIDEO_HEVC_MIN_QP,
          .max_qp = V4L2_CID_MPEG_VIDEO_HEVC_MAX_QP,
          .choice = choice,
          .level = {V4L2_CID_MPEG_VIDEO_HEVC_LEVEL, hevc_level(choice.level)},
          .highest_level = V4L2_MPEG_VIDEO_HEVC_LEVEL_6_2,
          .preferences = {{V4L2_CID_MPEG_VIDEO_HEVC_PROFILE,
                           config.deep() ? V4L2_MPEG_VIDEO_HEVC_PROFILE_MAIN_10
                                         : V4L2_MPEG_VIDEO_HEVC_PROFILE_MAIN},
                          {V4L2_CID_MPEG_VIDEO_HEVC_TIER, choice.level.high_tier
                                                              ? V4L2_MPEG_VIDEO_HEVC_TIER_HIGH
                                                              : V4L2_MPEG_VIDEO_HEVC_TIER_MAIN}}};
}

}  // namespace fl::v4l2
