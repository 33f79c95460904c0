#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "format/pixel_format.hpp"

/// What 16-bit words say about the samples in them. `words` are runs of neighbours from a picture's
/// rows, and are never empty.
namespace fl {

/// The largest word, bar one in a thousand, which may be a hot pixel.
int peak_of(std::span<const uint16_t> words);

/// How much neighbours of one colour differ, over how much any two words do: about 1 for noise or
/// a flat field, and far less for a picture.
double roughness_of(std::span<const uint16_t> words);

struct WordDepth {
  SampleLayout layout;  ///< The shallowest that loses nothing.
  int junk_bits = 0;    ///< That it leaves out. With none above, junk below passes for depth.
};

WordDepth depth_of(std::span<const uint16_t> words, Packing byte_order);

/// Such as "--format rggb10 --shift 6".
std::string options_for(const PixelFormat& format);

}  // namespace fl
