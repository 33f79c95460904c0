#pragma once

#include <span>

#include "codec/ffmpeg.hpp"
#include "frame/stream.hpp"

/// NVIDIA's decoder, as one of libavcodec's hardware accelerations.
namespace fl::video {

/// Throws Fault::unavailable if the installed FFmpeg has none for the codec.
const AVCodec& find_nvdec(AVCodecID codec);

/// Makes a decoder give pictures in device memory, which are ready for work on `stream`. Where
/// NVDEC cannot, it fails, and does not fall back to software by itself.
void use_nvdec(AVCodecContext& context, Stream stream, int dpb_size);

/// False for a packet of which NVDEC would give a wrong picture, and report nothing.
bool suits_nvdec(const AVCodecContext& context, std::span<const uint8_t> packet);

/// The visible part of a picture in device memory, if it is of that size and format.
std::optional<Image> device_image(const AVFrame& picture, const ImageSpec& spec);

}  // namespace fl::video
