#pragma once

#include <string_view>

#include "base/error.hpp"
#include "encode/encoder.hpp"

namespace fl {

/// In an encoder's name, this is followed by the path of a device.
inline constexpr std::string_view v4l2_prefix = "v4l2:";

/// There is no device for the codec at all, as opposed to one that refuses.
class NoV4l2Encoder : public Error {
 public:
  explicit NoV4l2Encoder(const std::string& message) : Error(Fault::unavailable, message) {}
};

/// The named device, or else the first that takes the configuration.
std::unique_ptr<Encoder> open_v4l2_encoder(const EncoderConfig& config);

}  // namespace fl
