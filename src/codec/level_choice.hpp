#pragma once

#include <optional>

#include "codec/video_level.hpp"

/// Which level a stream declares. That is settled before the first frame is seen and never changes,
/// because containers and receivers keep the first parameter sets.
namespace fl {

/// FFmpeg's hardware decoding on Windows takes at most this many slices in a picture, and NVDEC
/// decodes wrongly from somewhere above 256.
inline constexpr int portable_slices = 32;

struct LevelRequest {
  VideoStandard standard;
  Size size;
  FrameRate rate;
  /// With neither of these two, the quality is the encoder's default.
  std::optional<int> qp{};
  int64_t bitrate = 0;
  int highest = 62;  ///< The number of the highest level that the encoder has.
};

struct LevelChoice {
  VideoLevel level;
  Vbv vbv;
  /// False if the size and the frame rate are beyond every level.
  bool fits;
  /// Whether some pictures would take the stream beyond `vbv` unless the encoder holds it there.
  bool needs_cap;
  int max_slices;
};

LevelChoice choose_level(const LevelRequest& request);

/// A bound on one picture at a constant QP, whatever it shows and whichever encoder makes it.
int64_t worst_picture_bits(VideoStandard standard, Size size, int qp);

}  // namespace fl
