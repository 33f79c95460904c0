#pragma once

#include <optional>
#include <span>
#include <string>

#include "develop/options.hpp"

/// What an excerpt of a frame shows to be wrong, in words whose advice works when it is followed.
/// Nothing here has a memory, and only a function that finds something allocates.
namespace fl {

/// What was seen of one frame, and how it is to be developed.
struct Evidence {
  const PixelFormat& format;
  const Look& look;
  std::span<const uint16_t> samples;  ///< An Excerpt's.
  int run_length;
};

/// A message, or nothing if all is well.
using Finding = std::optional<std::string>;

// For integer samples in 16-bit words.

/// A quick test that is true whenever misreading() would find something, and seldom otherwise.
bool may_be_misread(const Evidence& seen);
/// The words have another depth, shift or byte order, so their levels mean nothing. It allocates.
Finding misreading(const Evidence& seen);
/// A few samples are beyond the depth.
Finding clipped_samples(const Evidence& seen);

// For floats.

Finding floats_too_high(const Evidence& seen);
Finding floats_too_low(const Evidence& seen);
Finding floats_not_numbers(const Evidence& seen);

// For integer samples that are not YCbCr.

enum class Exposure {
  blank,  ///< Dark, and flat but for noise, as when a camera starts. It says nothing of the depth.
  dark,   ///< A picture that will come out nearly black.
  lit,
};

Exposure exposure_of(const Evidence& seen);
/// The message for Exposure::dark.
std::string explain_darkness(const Evidence& seen);

/// A lit mosaic will come out dark and green, as nothing balances it.
Finding green_cast(const Evidence& seen);

}  // namespace fl
