#pragma once

#include "encode/encoder.hpp"

/// Both take frames in their own format, and store the same picture of them.
namespace fl {

/// On `config.gpu`; without one, slowly.
std::unique_ptr<Encoder> open_own_ffv1_encoder(const EncoderConfig& config);

std::unique_ptr<Encoder> open_libav_ffv1_encoder(const EncoderConfig& config);

}  // namespace fl
