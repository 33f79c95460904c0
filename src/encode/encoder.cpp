#include "encode/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "encode/cuda/nvenc_encoder.hpp"
#include "encode/cuda_encoder.hpp"
#include "encode/dng_encoder.hpp"
#include "encode/ffv1/ffv1_encoders.hpp"
#include "encode/level.hpp"
#include "encode/raw_encoder.hpp"
#include "encode/software_encoder.hpp"
#include "encode/v4l2/v4l2_encoder.hpp"

namespace fl {
namespace {

using Opened = std::unique_ptr<Encoder>;

[[maybe_unused]] [[noreturn]] void lacking(const char* part) {
  fail(Fault::unavailable, "this build of framelane has no {}", part);
}

/// Hardware encoders cannot signal the chroma siting, and their streams imply left. So their frames
/// are left-sited, and developing resamples chroma that is sited otherwise.
[[maybe_unused]] EncoderConfig left_sited(EncoderConfig config) {
  config.image.colour.siting = Siting::left;
  return config;
}

Opened nvenc([[maybe_unused]] const EncoderConfig& config) {
  if constexpr (!FRAMELANE_HAS_CUDA) {
    lacking("CUDA");
  } else if constexpr (!FRAMELANE_HAS_FFMPEG) {
    lacking("FFmpeg");
  } else {
    return open_nvenc_encoder(left_sited(config));
  }
}

Opened video4linux([[maybe_unused]] const EncoderConfig& config) {
  if constexpr (FRAMELANE_HAS_V4L2) return open_v4l2_encoder(left_sited(config));
  throw NoV4l2Encoder("this build of framelane has no Video4Linux");
}

Opened software(const EncoderConfig& config) {
  if constexpr (FRAMELANE_HAS_FFMPEG) {
    return config.codec == Codec::ffv1 ? open_libav_ffv1_encoder(config)
                                       : open_software_encoder(config);
  }
  fail(Fault::unavailable,
       "this build of framelane has no FFmpeg to encode {} on the CPU; .y4m, .nv12 and .rgb need "
       "no encoder",
       name_of(config.codec));
}

Opened own_kernels(const EncoderConfig& config) {
  return config.codec == Codec::ffv1 ? open_own_ffv1_encoder(config) : open_cuda_encoder(config);
}

struct Backend {
  std::string_view name;
  bool needs_gpu;
  bool makes_ffv1;
  Opened (*open)(const EncoderConfig&);
};

/// In the order that "auto" tries them.
constexpr std::array backends{
    Backend{"nvenc", true, false, nvenc}, Backend{"v4l2", false, false, video4linux},
    Backend{"cuda", true, true, own_kernels}, Backend{"software", false, true, software}};

const Backend& backend_named(std::string_view choice) {
  const std::string_view name = choice.starts_with(v4l2_prefix) ? "v4l2" : choice;
  const auto found = std::ranges::find(backends, name, &Backend::name);
  if (found == backends.end()) {
    fail(Fault::argument,
         "unknown encoder '{}'; use auto, nvenc, v4l2, v4l2:DEVICE, cuda or software", choice);
  }
  return *found;
}

Opened open_first_that_works(const EncoderConfig& config) {
  std::vector<Error> refusals;
  std::string reasons;
  const auto note = [&](const Backend& backend, const Error& error) {
    refusals.push_back(error);
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", backend.name, error.what());
  };
  for (const Backend& backend : backends) {
    if (backend.needs_gpu && !config.gpu) continue;
    if (config.codec == Codec::ffv1 && !backend.makes_ffv1) continue;
    try {
      Opened encoder = backend.open(config);
      if (!reasons.empty()) inform("using the {} encoder ({})", backend.name, reasons);
      return encoder;
    } catch (const NoV4l2Encoder& absence) {
      // Most machines have no V4L2 encoder, so that is mentioned only beside another reason.
      if (!reasons.empty()) note(backend, absence);
    } catch (const Error& error) {
      note(backend, error);
    }
  }
  if (refusals.size() == 1) throw Error(refusals.back());
  fail(refusals.back().fault(), "no encoder works ({})", reasons);
}

void validate(const EncodeOptions& options) {
  constexpr int highest_qp = 51;
  if (options.encoder != "auto") backend_named(options.encoder);
  if (options.qp && (*options.qp < 0 || *options.qp > highest_qp)) {
    fail(Fault::argument, "the quantiser {} is outside 0 to {}", *options.qp, highest_qp);
  }
  if (options.bitrate != 0) validate_bitrate(options.bitrate);
  if (options.qp && options.bitrate != 0) {
    fail(Fault::argument, "a constant quantiser and a bitrate exclude each other; give only one");
  }
  if (options.gop < 0) {
    fail(Fault::argument, "the key frame interval (GOP) {} is negative", options.gop);
  }
}

Opened open_chosen(const EncoderConfig& config) {
  if (config.options.encoder == "auto") return open_first_that_works(config);
  const Backend& backend = backend_named(config.options.encoder);
  if (config.codec == Codec::ffv1 && !backend.makes_ffv1) {
    fail(Fault::argument, "the {} encoder cannot make FFV1; use auto, cuda or software",
         backend.name);
  }
  if (backend.needs_gpu && !config.gpu) {
    open_gpu(0);  // If there is no GPU, this throws with the reason.
    fail(Fault::argument, "the {} encoder works on a GPU, and the device is the CPU", backend.name);
  }
  return backend.open(config);
}

}  // namespace

int EncoderConfig::gop() const {
  return options.gop > 0 ? options.gop : std::max(1, static_cast<int>(std::lround(2 * rate.fps())));
}

std::unique_ptr<Encoder> open_encoder(const EncoderConfig& config) {
  validate(config.options);
  if (config.codec == Codec::raw) return std::make_unique<RawEncoder>(config);
  if (config.codec == Codec::ffv1) return open_chosen(config);
  if (config.codec == Codec::dng) return open_dng_encoder(config);
  if (!is_video(config.codec)) return software(config);

  const LevelChoice choice = choose_level(level_request(config));
  if (config.options.bitrate > choice.level.max_bitrate) {
    fail(Fault::argument, "no level of {} allows a bitrate above {} bits a second, such as {}",
         name_of(config.codec), choice.level.max_bitrate, config.options.bitrate);
  }
  Opened encoder = open_chosen(config);
  if (!choice.fits) {
    warn(
        "{}x{} at {:g} frames a second is beyond every level of {}, so hardware decoders may "
        "refuse the video",
        config.image.size.width, config.image.size.height, config.rate.fps(),
        name_of(config.codec));
  }
  return encoder;
}

void validate_bitrate(int64_t bitrate) {
  constexpr int64_t lowest = 1'000;
  constexpr int64_t highest = 2'000'000'000;
  if (bitrate < lowest || bitrate > highest) {
    fail(Fault::argument, "the bitrate {} is outside {} to {} bits a second", bitrate, lowest,
         highest);
  }
}

}  // namespace fl
