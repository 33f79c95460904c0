#pragma once

#include "encode/encoder.hpp"

namespace fl {

/// Each packet is a DNG file with the frame's samples as they are, and `config.kept` as its tags.
std::unique_ptr<Encoder> open_dng_encoder(const EncoderConfig& config);

}  // namespace fl
