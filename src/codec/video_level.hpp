#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "codec/vbv.hpp"
#include "format/frame_rate.hpp"
#include "format/image.hpp"

/// The levels of H.264 and HEVC: Annex A of ITU-T H.264 and of H.265.
namespace fl {

enum class VideoStandard { h264, hevc };

/// The limits for H.264's High profile, or for HEVC's Main and Main 10.
struct VideoLevel {
  VideoStandard standard;
  int number;  ///< 41 is level 4.1.
  bool high_tier;
  int64_t max_luma_samples;  ///< In a picture.
  int64_t max_luma_rate;     ///< Samples a second.
  int64_t max_bitrate;       ///< MaxBR, in bits a second.
  int64_t max_cpb;           ///< MaxCPB, in bits.
  int min_cr;                ///< MinCR, the least that a picture must be compressed by.

  /// level_idc, or general_level_idc.
  int idc() const { return standard == VideoStandard::hevc ? 3 * number : number; }

  /// As in "HEVC level 5.1 (High tier)".
  std::string name() const;

  bool allows(Size size, FrameRate rate) const;
  Vbv vbv(Size size, FrameRate rate) const;
};

/// From the lowest up. A High tier follows the Main tier of its level.
std::span<const VideoLevel> video_levels(VideoStandard standard);

/// The lowest level that allows such a stream, or failing that the highest. `bitrate` may be 0.
const VideoLevel& lowest_level(VideoStandard standard, Size size, FrameRate rate, int64_t bitrate);

/// The luma samples of a picture, with the padding that an encoder adds.
int64_t coded_luma_samples(VideoStandard standard, Size size);

}  // namespace fl
