#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "format/pixel_format.hpp"

/// Infers the bit depth and shift of samples from the 16-bit words that hold them. `words` are runs
/// of neighbours from a picture's rows, and are never empty.
namespace fl {

/// The largest word, ignoring the top one in a thousand, which may be hot pixels.
int peak_of(std::span<const uint16_t> words);

/// The mean difference between neighbours of one colour, divided by that between distant words. It
/// is about 1 for noise or a flat field, and far less for a picture.
double roughness_of(std::span<const uint16_t> words);

struct WordDepth {
  SampleLayout layout;  ///< The one with the fewest bits that loses nothing.
  int junk_bits = 0;    ///< Noisy bits left out. Low ones are found only if there are high ones.
};

WordDepth depth_of(std::span<const uint16_t> words, Packing byte_order);

/// Such as "--format rggb10 --shift 6".
std::string options_for(const PixelFormat& format);

}  // namespace fl
