#pragma once

#include "encode/encoder.hpp"

namespace fl {

/// framelane's own H.264 encoder, on the configuration's GPU.
std::unique_ptr<Encoder> open_cuda_encoder(const EncoderConfig& config);

}  // namespace fl
