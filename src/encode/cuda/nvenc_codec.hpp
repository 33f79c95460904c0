#pragma once

#include "encode/libav_codec.hpp"

namespace fl {

/// libavcodec's NVENC encoder, ready to be opened, for NV12 frames in the device memory of
/// `stream`'s GPU. It reads them in that stream's order, so the stream must outlive it.
std::unique_ptr<LibavCodec> prepare_nvenc(const EncoderConfig& config, Stream stream,
                                          const LevelChoice& choice);

/// libavcodec's name for it.
inline const char* nvenc_name(Codec codec) {
  return codec == Codec::h264 ? "h264_nvenc" : "hevc_nvenc";
}

}  // namespace fl
