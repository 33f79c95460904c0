#include "input/video/nvdec.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

#include <algorithm>

#include "base/error.hpp"
#include "codec/annex_b.hpp"
#include "encode/cuda/libav_gpu.hpp"

namespace fl::video {
namespace {

bool is_accelerated_by_cuda(const AVCodec& codec) {
  if ((codec.capabilities & AV_CODEC_CAP_HARDWARE) != 0) return false;  // Such as h264_cuvid.
  for (int i = 0; const AVCodecHWConfig* const config = avcodec_get_hw_config(&codec, i); ++i) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return true;
  }
  return false;
}

/// With MP4's configuration record, units follow their lengths, and not start codes.
NalUnit take_h264_unit(const AVCodecContext& context, std::span<const uint8_t>& bytes) {
  if (context.extradata_size < 5 || context.extradata[0] != 1) return take_nal_unit(bytes);
  const size_t field = std::min<size_t>((context.extradata[4] & 3) + 1, bytes.size());
  size_t length = 0;
  for (const uint8_t byte : bytes.first(field)) length = length << 8 | byte;
  const NalUnit unit = bytes.subspan(field, std::min(length, bytes.size() - field));
  bytes = bytes.subspan(field + unit.size());
  return unit;
}

}  // namespace

const AVCodec& find_nvdec(AVCodecID codec) {
  void* iterator = nullptr;
  while (const AVCodec* const one = av_codec_iterate(&iterator)) {
    if (one->id == codec && av_codec_is_decoder(one) && is_accelerated_by_cuda(*one)) return *one;
  }
  fail(Fault::unavailable, "the installed FFmpeg has no NVDEC for {}", avcodec_get_name(codec));
}

void use_nvdec(AVCodecContext& context, [[maybe_unused]] Stream stream, int dpb_size) {
  if constexpr (FRAMELANE_HAS_CUDA) context.hw_device_ctx = describe_gpu(stream).release();
  context.get_format = [](AVCodecContext*, const AVPixelFormat* offered) {
    while (*offered != AV_PIX_FMT_CUDA && *offered != AV_PIX_FMT_NONE) ++offered;
    return *offered;
  };
  // The threads submit the next pictures while the caller waits for this one.
  context.thread_type = FF_THREAD_FRAME;
  context.thread_count = 3;
  // A Playback holds some pictures behind a run of B-frames, and each takes a surface.
  constexpr int most_held = 10;
  constexpr int most_surfaces = 32;
  constexpr int libavcodec_spares = 5;
  context.extra_hw_frames =
      std::clamp(most_surfaces - dpb_size - libavcodec_spares - context.thread_count, 0, most_held);
}

bool suits_nvdec(const AVCodecContext& context, std::span<const uint8_t> packet) {
  if (context.codec_id != AV_CODEC_ID_H264) return true;
  constexpr int most_slices = 256;
  int slices = 0;
  for (NalUnit unit; !(unit = take_h264_unit(context, packet)).empty();) {
    const NalKind kind = kind_of(unit, Codec::h264);
    if (kind == NalKind::slice || kind == NalKind::key_slice) ++slices;
  }
  return slices <= most_slices;
}

std::optional<Image> device_image(const AVFrame& picture, const ImageSpec& spec) {
  if (picture.format != AV_PIX_FMT_CUDA || !picture.hw_frames_ctx) return std::nullopt;
  const auto& frames = *reinterpret_cast<const AVHWFramesContext*>(picture.hw_frames_ctx->data);
  const Point origin{static_cast<int>(picture.crop_left), static_cast<int>(picture.crop_top)};
  const Size size{picture.width - origin.x - static_cast<int>(picture.crop_right),
                  picture.height - origin.y - static_cast<int>(picture.crop_bottom)};
  const AVPixelFormat format = spec.format->samples.bits > 8 ? AV_PIX_FMT_P010LE : AV_PIX_FMT_NV12;
  if (frames.sw_format != format || size != spec.size) return std::nullopt;
  const Planes whole{{{picture.data[0], static_cast<size_t>(picture.linesize[0])},
                      {picture.data[1], static_cast<size_t>(picture.linesize[1])}}};
  return Image{spec, planes_from(*spec.format, whole, origin)};
}

}  // namespace fl::video
