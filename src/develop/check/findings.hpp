#pragma once

#include <optional>
#include <span>
#include <string>

#include "develop/options.hpp"

/// Tests of whether a frame's samples fit its format and options. Each message ends with advice
/// that fixes the fault. The functions keep no state, and allocate only when they find something.
namespace fl {

/// An excerpt of one frame, and how that frame is to be developed.
struct Evidence {
  const PixelFormat& format;
  const Look& look;
  std::span<const uint16_t> samples;  ///< As Excerpt copies them.
  int run_length;
};

/// A message, or nothing if all is well.
using Finding = std::optional<std::string>;

// For integer samples in 16-bit words.

/// A quick test that is true whenever misreading() would find something, and seldom otherwise.
bool may_be_misread(const Evidence& seen);
/// Finds words that have another bit depth, shift or byte order than declared. It always allocates.
Finding misreading(const Evidence& seen);
/// Finds a few samples that are too large for the bit depth.
Finding clipped_samples(const Evidence& seen);

// For floats.

Finding floats_too_high(const Evidence& seen);
Finding floats_too_low(const Evidence& seen);
Finding floats_not_numbers(const Evidence& seen);

// For integer samples that are not YCbCr.

enum class Exposure {
  blank,  ///< Dark and flat but for noise, as when a camera starts: no hint of the bit depth.
  dark,   ///< A picture that will come out nearly black.
  lit,
};

Exposure exposure_of(const Evidence& seen);
/// The message for Exposure::dark.
std::string explain_darkness(const Evidence& seen);

/// Finds a well-lit CFA image that will come out dark and green, for want of WB gains and gamma.
Finding green_cast(const Evidence& seen);

}  // namespace fl
