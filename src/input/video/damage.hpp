#pragma once

#include <span>

#include "codec/ffmpeg.hpp"

/// Damage that libavcodec hides, or tells only its log.
namespace fl::video {

/// Makes an H.264 or HEVC decoder mark every block of a new picture, and conceal nothing. A slice
/// that ends early then leaves marks, which has_unwritten_blocks() finds in the uncropped picture.
void mark_new_pictures(AVCodecContext& context);
bool has_unwritten_blocks(const AVFrame& picture);

/// Verifies the slices' CRCs of an FFV1 stream, if it has them (RFC 9043, 4.9).
class Ffv1Checksums {
 public:
  bool pass(std::span<const uint8_t> frame);

 private:
  bool present_ = false;
  bool is_first_ = true;
};

}  // namespace fl::video
