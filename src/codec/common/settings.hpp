#pragma once

#include <cstdint>

#include "codec/codec.hpp"
#include "format/frame_rate.hpp"
#include "format/image.hpp"

namespace fl::codec {

struct Settings {
  Size size;
  Colour colour{};
  FrameRate rate{};
  int qp = 23;  ///< Used if there is no bitrate.
  int64_t bitrate = 0;
  int gop = 100;
  Preset preset = Preset::balanced;
  /// The QP is a default rather than the user's wish, so it may be raised to keep the stream
  /// within an Annex A level that most decoders take.
  bool default_quality = false;
  Codec codec = Codec::h264;
  int depth = 8;  ///< With 10, which only HEVC has, the frames are P010.

  ImageSpec input() const { return {&find_format(depth > 8 ? "p010" : "nv12"), size, colour}; }
};

}  // namespace fl::codec
