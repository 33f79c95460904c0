#include "encode/cuda/nvenc_codec.hpp"

#include "base/error.hpp"
#include "encode/cuda/libav_gpu.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

namespace fl {
namespace {

using Reference = ffmpeg::Owned<AVBufferRef>;

/// It allocates no frames.
Reference describe_frames(const EncoderConfig& config, Stream stream) {
  Reference reference(ffmpeg::allocated(av_hwframe_ctx_alloc(describe_gpu(stream).get())));
  auto& frames = *reinterpret_cast<AVHWFramesContext*>(reference->data);
  frames.format = AV_PIX_FMT_CUDA;
  frames.sw_format = config.deep() ? AV_PIX_FMT_P010LE : AV_PIX_FMT_NV12;
  frames.width = config.image.size.width;
  frames.height = config.image.size.height;
  ffmpeg::check(av_hwframe_ctx_init(reference.get()), "use frames in device memory");
  return reference;
}

void configure_rate(LibavCodec& codec, const EncodeOptions& options, const LevelChoice& choice) {
  if (options.bitrate > 0) {
    // Not CBR, which may write the bitrate into the parameter sets. They are fetched only once, and
    // the bitrate can change.
    codec.set_option("rc", "vbr");
    codec.set_bitrate(options.bitrate);
    return;
  }
  constexpr int default_qp = 18;
  const int qp = options.qp.value_or(default_qp);
  AVCodecContext& context = codec.context();
  context.i_quant_factor = 0;  // Key frames get the same quantiser.
  if (!choice.needs_cap) {
    codec.set_option("rc", "constqp");
    codec.set_option("qp", std::to_string(qp));
    return;
  }
  // Rate control aims at the level's limit, and may not go below the QP. So it stays at that QP
  // unless the stream reaches the limit.
  codec.set_option("rc", "vbr");
  codec.set_vbv(hardware_vbv(choice));
  context.bit_rate = context.rc_max_rate;
  context.qmin = qp;
  context.qmax = -1;
}

}  // namespace

std::unique_ptr<LibavCodec> prepare_nvenc(const EncoderConfig& config, Stream stream,
                                          const LevelChoice& choice) {
  auto codec = std::make_unique<LibavCodec>(nvenc_name(config.codec), config, AV_PIX_FMT_CUDA);
  codec->context().hw_frames_ctx = describe_frames(config, stream).release();
  if (config.gop() == 1) codec->context().gop_size = 0;  // For NVENC, a GOP of 0 is intra-only.
  if (config.codec == Codec::h264) codec->set_option("profile", "high");
  codec->set_option("preset", config.options.preset == Preset::fast ? "p1" : "p4");
  codec->set_option("forced-idr", "1");
  // Without these, NVENC may look ahead or reorder, and libavcodec holds three frames back.
  codec->set_option("tune", "ll");
  codec->set_option("zerolatency", "1");
  codec->set_option("delay", "0");
  configure_rate(*codec, config.options, choice);
  if (choice.fits) codec->set_option("level", std::to_string(choice.level.idc()));
  if (choice.level.high_tier) codec->set_option("tier", "high");
  codec->set_watch({config, choice, choice.needs_cap, hardware_vbv(choice).bitrate});
  return codec;
}

}  // namespace fl
