#pragma once

#include <span>

#include "codec/ffmpeg.hpp"

/// Damage that libavcodec hides, or tells only its log.
namespace fl::video {

/// Marks every block of a picture that an H.264 or HEVC decoder is about to fill. If the decoder
/// conceals nothing, a slice that ends early leaves marks in the uncropped picture.
void mark_as_unwritten(const AVFrame& picture);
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
