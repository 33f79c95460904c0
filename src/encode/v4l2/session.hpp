#pragma once

#include <memory>

#include "encode/encoder.hpp"
#include "encode/v4l2/driver.hpp"
#include "encode/v4l2/inputs.hpp"

namespace fl::v4l2 {

/// Sets the driver up and starts it. The driver counts as hung once a wait for a buffer has lasted
/// `timeout_ms`.
std::unique_ptr<Encoder> open_session(const EncoderConfig& config, std::unique_ptr<Driver> driver,
                                      const Allocate& allocate, int timeout_ms = 5000);

}  // namespace fl::v4l2
