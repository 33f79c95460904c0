#include "encode/software_encoder.hpp"

#include <algorithm>

#include "base/deadline.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "codec/libav_limits.hpp"
#include "encode/libav_codec.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

struct Engine {
  const char* library;
  const char* format;  ///< What it reads without converting.
  AVPixelFormat libav_format;
  int smallest_side;
};

constexpr int largest_side = 16384;

Engine engine_for(const EncoderConfig& config) {
  const auto either = [&](Engine shallow, const char* format, AVPixelFormat libav_format) {
    return config.deep() ? Engine{shallow.library, format, libav_format, shallow.smallest_side}
                         : shallow;
  };
  const bool grey = config.image.format->family == Family::mono;
  switch (config.codec) {
    case Codec::hevc:
      return either({"libx265", "i420", AV_PIX_FMT_YUV420P, 16}, "i010", AV_PIX_FMT_YUV420P10LE);
    case Codec::png:
      if (grey)
        return either({"png", "gray8", AV_PIX_FMT_GRAY8, 1}, "gray16be", AV_PIX_FMT_GRAY16BE);
      return either({"png", "rgb", AV_PIX_FMT_RGB24, 1}, "rgb16be", AV_PIX_FMT_RGB48BE);
    case Codec::tiff:
      if (grey)
        return either({"tiff", "gray8", AV_PIX_FMT_GRAY8, 1}, "gray16", AV_PIX_FMT_GRAY16LE);
      return either({"tiff", "rgb", AV_PIX_FMT_RGB24, 1}, "rgb16", AV_PIX_FMT_RGB48LE);
    default: return {"libx264", "nv12", AV_PIX_FMT_NV12, 2};
  }
}

/// Whether the balanced preset could fall behind. It encodes about 20 megapixels a second on a
/// core, and other cameras may want the cores too.
bool could_fall_behind(const EncoderConfig& config) {
  constexpr double pixels_a_core = 4e6;
  const auto [width, height] = config.image.size;
  return config.rate.fps() * width * height > pixels_a_core * available_cores();
}

/// Frame threads are faster than slice threads, but each adds a frame of latency.
int live_frame_threads(const EncoderConfig& config) {
  constexpr double most_seconds = 0.1;
  const auto frames = static_cast<int>(config.rate.fps() * most_seconds);
  const int cores = available_cores();
  return could_fall_behind(config) && 2 * frames >= cores ? std::clamp(frames, 1, cores + 1) : 1;
}

/// Whether `balanced` gives way to `fast`.
bool needs_fast_preset(const EncoderConfig& config) {
  return config.options.preset == Preset::balanced && config.live && could_fall_behind(config);
}

bool is_lossless(const EncoderConfig& config) {
  return config.codec == Codec::h264 && config.options.qp == 0;
}

LevelChoice software_level(const EncoderConfig& config) {
  LevelChoice choice = choose_level(level_request(config));
  if (!is_lossless(config)) return choice;
  // Lossless video cannot be capped. It is in the High 4:4:4 Predictive profile, which counts its
  // limits in 4000 bits rather than 1250 (Table A-2) and has no MinCR.
  choice.needs_cap = false;
  for (int64_t* bits : {&choice.vbv.bitrate, &choice.vbv.buffer_bits, &choice.vbv.drain_bits})
    *bits = *bits * 4000 / 1250;
  choice.vbv.picture_bits = choice.vbv.first_picture_bits = choice.vbv.buffer_bits;
  return choice;
}

/// Returns the settings for which libavcodec has no option, in the library's own notation.
std::string configure_rate(LibavCodec& codec, const EncoderConfig& config,
                           const LevelChoice& choice) {
  const EncodeOptions& options = config.options;
  const bool h264 = config.codec == Codec::h264;
  const auto chroma_offset = [&](int offset) {
    return h264 ? fmt::format("chroma-qp-offset={}", offset)
                : fmt::format("cbqpoffs={0}:crqpoffs={0}", offset);
  };
  if (options.bitrate > 0) {
    codec.set_bitrate(options.bitrate);
    return chroma_offset(0);
  }
  if (choice.needs_cap) codec.set_vbv(choice.vbv);
  if (!options.qp) {
    codec.set_option("crf", "18");
    // An error in Cb is twice as large in blue, so constant quality quantises chroma more finely.
    return chroma_offset(-3);
  }
  // At a constant QP both libraries ignore the VBV. CRF with qcomp=1, no AQ and no MB-tree or
  // CU-tree gives the same QP, and obeys it.
  codec.set_option(choice.needs_cap ? "crf" : "qp", std::to_string(*options.qp));
  if (!choice.needs_cap) return chroma_offset(0);
  return chroma_offset(0) + ":qcomp=1:aq-mode=0:" + (h264 ? "mbtree=0" : "cutree=0");
}

/// Whether frames may wait in the encoder, for look-ahead and for frame threads.
enum class Delay { allowed, none };

void configure_threads(LibavCodec& codec, const EncoderConfig& config, const LevelChoice& choice,
                       Delay delay) {
  AVCodecContext& context = codec.context();
  context.thread_count = 0;  // As many as suit the cores.
  if (!config.live && delay == Delay::allowed) return;
  const int frame_threads = delay == Delay::allowed ? live_frame_threads(config) : 1;
  codec.set_option("tune", "zerolatency");
  context.thread_type = frame_threads > 1 ? FF_THREAD_FRAME : FF_THREAD_SLICE;
  if (config.codec != Codec::h264) {
    // libavcodec makes this x265's number of frame threads, over what the tuning says.
    if (delay == Delay::none) context.thread_count = 1;
    return;
  }
  // Each of x264's slice threads makes one slice, and the level limits their number.
  context.thread_count =
      frame_threads > 1 ? frame_threads : std::min(available_cores(), choice.max_slices);
}

void configure_video(LibavCodec& codec, const EncoderConfig& config, const LevelChoice& choice,
                     Delay delay) {
  const bool fast = config.options.preset == Preset::fast || needs_fast_preset(config);
  std::string settings = configure_rate(codec, config, choice);
  configure_threads(codec, config, choice, delay);
  codec.set_option("forced-idr", "1");
  // FFmpeg 4.4 does not pass the siting on. Both libraries number it as the standards do.
  if (const Siting siting = config.image.colour.siting; siting != Siting::left) {
    settings += fmt::format(":chromaloc={}", siting == Siting::center ? 1 : 2);
  }
  codec.set_watch({config, choice, choice.needs_cap, choice.vbv.bitrate});
  if (config.codec == Codec::h264) {
    codec.context().level = choice.level.idc();
    codec.set_option("preset", fast ? "ultrafast" : "veryfast");
    // With force-cfr, the parameter sets are the same for either delay.
    codec.set_option("x264-params", "force-cfr=1:" + settings);
    return;
  }
  // From level 5 a CTB has at least 32x32 samples, and x265 crashes on a picture that holds none.
  const auto [width, height] = config.image.size;
  if (choice.needs_cap && choice.level.number >= 50 && std::min(width, height) < 32) {
    fail(Fault::argument,
         "{}x{} at this rate needs {}, at which libx265 takes sides from 32 pixels", width, height,
         choice.level.name());
  }
  // x265 accepts a level only together with VBV settings.
  if (choice.needs_cap) {
    settings +=
        fmt::format(":level-idc={}:high-tier={:d}", choice.level.number, choice.level.high_tier);
  }
  // In a picture this narrow, x265's CU-tree writes past the end of a row of its own.
  if (width < 64) settings += ":cutree=0";
  codec.set_option("preset", fast ? "ultrafast" : "superfast");
  codec.set_option("x265-params", "log-level=none:info=0:bframes=0:open-gop=0:" + settings);
}

/// The libraries give up the frames that they hold only at the end of a stream. So when frames stop
/// coming, the stream is ended and another continues it from a key frame.
class SoftwareEncoder final : public Encoder {
 public:
  SoftwareEncoder(const EncoderConfig& config, const Engine& engine)
      : config_(config),
        engine_(engine),
        inputs_({&find_format(engine.format), config.image.size, config.image.colour},
                Place::host_for(config.gpu), config.input_frames()) {
    open(Delay::allowed);
    description_ = codec_->description();
    if (is_video(config.codec) && needs_fast_preset(config)) {
      inform("using the fast preset, as with the balanced one {} could fall behind on {}",
             engine.library, count_of(available_cores(), "core"));
    }
  }

  const char* name() const override {
    return is_video(config_.codec) ? "software" : engine_.library;
  }
  std::string description() const override { return description_; }
  const Pool& inputs() const override { return inputs_; }
  std::span<const uint8_t> headers() const override { return codec_->headers(); }

  void encode(const Frame& frame, const FrameProps& props, Controls controls,
              const PacketHandler& deliver) override {
    const bool may_resume = delay_ == Delay::none && !config_.options.low_latency;
    if (may_resume && codec_->frames() % config_.gop() == 0) resume_delay_if_busy();
    const Clock::time_point start = Clock::now();
    if (codec_->needs_spare_idr()) {
      codec_->send(codec_->next_frame(Access(frame, Mode::read), props, controls).get(), deliver);
      controls.key_frame = true;
    }
    codec_->send(codec_->next_frame(Access(frame, Mode::read), props, controls).get(), deliver);
    busy_ += Clock::now() - start;
  }

  void stop_holding_frames(const PacketHandler& deliver) override {
    flush(deliver);
    const bool is_a_pause = codec_->frames() >= config_.gop();
    open(is_a_pause ? Delay::allowed : Delay::none);
  }

  bool can_change_bitrate() const override { return config_.codec == Codec::h264; }

  void flush(const PacketHandler& deliver) override { codec_->send(nullptr, deliver); }

 private:
  void open(Delay delay) {
    if (config_.options.low_latency) delay = Delay::none;
    auto codec = std::make_unique<LibavCodec>(engine_.library, config_, engine_.libav_format);
    if (config_.codec == Codec::png) {
      codec->context().compression_level = 1;
      codec->set_option("pred", "paeth");
    } else if (config_.codec == Codec::tiff) {
      codec->set_option("compression_algo", "raw");
    } else {
      configure_video(*codec, config_, software_level(config_), delay);
    }
    if (codec_) codec->continue_stream_of(*codec_);
    if (const int result = codec->open(); result < 0) {
      fail(Fault::argument, "{} refuses {} at {} frames a second with these settings: {}",
           engine_.library, describe(inputs_.spec()), config_.rate.fps(), ffmpeg::explain(result));
    }
    if (config_.codec == Codec::hevc) codec->raise_level(software_level(config_).level);
    codec_ = std::move(codec);
    delay_ = delay;
    busy_ = {};
  }

  /// Allows delay again if encoding took over half of the last GOP's time. That opens a new codec,
  /// so call it only where a key frame is due anyway.
  void resume_delay_if_busy() {
    const Clock::duration elapsed = Clock::now() - std::exchange(gop_start_, Clock::now());
    if (2 * std::exchange(busy_, {}) > elapsed) open(Delay::allowed);
  }

  EncoderConfig config_;
  Engine engine_;
  Pool inputs_;
  std::unique_ptr<LibavCodec> codec_;
  std::string description_;
  Delay delay_ = Delay::allowed;
  Clock::time_point gop_start_;
  Clock::duration busy_{};  ///< The time spent encoding since `gop_start_`.
};

}  // namespace

std::unique_ptr<Encoder> open_software_encoder(const EncoderConfig& config) {
  const Engine engine = engine_for(config);
  const auto [width, height] = config.image.size;
  if (std::min(width, height) < engine.smallest_side || std::max(width, height) > largest_side ||
      !libav_can_address(config.image.size)) {
    fail(Fault::argument,
         "{0} takes sides of {1} to {2} pixels and at most 264 megapixels, not {3}x{4}; .y4m, .rgb "
         "and .nv12 take any size",
         engine.library, engine.smallest_side, largest_side, width, height);
  }
  return std::make_unique<SoftwareEncoder>(config, engine);
}

}  // namespace fl
