#include "encode/encoder.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "encode/raw_encoder.hpp"
#include "encode/software_encoder.hpp"

namespace fl {
namespace {

void validate(const EncodeOptions& options) {
  constexpr int coarsest_qp = 51;
  constexpr int64_t lowest_bitrate = 1'000;
  constexpr int64_t highest_bitrate = 2'000'000'000;
  if (options.encoder != "auto" && options.encoder != "software") {
    fail(Fault::argument, "unknown encoder '{}'; use auto or software", options.encoder);
  }
  if (options.qp && (*options.qp < 0 || *options.qp > coarsest_qp)) {
    fail(Fault::argument, "the quantiser {} is outside 0 to {}", *options.qp, coarsest_qp);
  }
  if (options.bitrate != 0 &&
      (options.bitrate < lowest_bitrate || options.bitrate > highest_bitrate)) {
    fail(Fault::argument, "the bitrate {} is outside {} to {} bits a second", options.bitrate,
         lowest_bitrate, highest_bitrate);
  }
  if (options.qp && options.bitrate != 0) {
    fail(Fault::argument, "a constant quantiser and a bitrate exclude each other; give only one");
  }
  if (options.gop < 0) {
    fail(Fault::argument, "the key frame interval (GOP) {} is negative", options.gop);
  }
}

}  // namespace

const char* name_of(Codec codec) {
  constexpr std::array names{"H.264", "HEVC", "PNG", "uncompressed"};
  return names.at(static_cast<size_t>(codec));
}

int EncoderConfig::gop() const {
  return options.gop > 0 ? options.gop : std::max(1, static_cast<int>(std::lround(2 * rate.fps())));
}

std::unique_ptr<Encoder> open_encoder(const EncoderConfig& config) {
  validate(config.options);
  if (config.codec == Codec::raw) return std::make_unique<RawEncoder>(config);
  if constexpr (FRAMELANE_HAS_FFMPEG) return open_software_encoder(config);
  fail(Fault::unavailable,
       "{} needs FFmpeg, which this build of framelane lacks; write .y4m, .rgb or .nv12 instead",
       name_of(config.codec));
}

}  // namespace fl
