#pragma once

#include "encode/encoder.hpp"

namespace fl {

/// The GPU's video encoder, through libavcodec. It reads its frames where they are, in device
/// memory. Throws Fault::unavailable, with the cause, if NVENC cannot do this job.
std::unique_ptr<Encoder> open_nvenc_encoder(const EncoderConfig& config);

}  // namespace fl
