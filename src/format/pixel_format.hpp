#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fl {

/// What a format's samples mean.
enum class Family {
  bayer,   ///< One colour a pixel, in a repeating 2x2 cell.
  rgb,     ///< Interleaved; one channel is grey, and a fourth is alpha.
  yuv420,  ///< Luma, then chroma at half the width and height, in one plane or two.
  array,   ///< Plain numbers, one to four for each element.
};

enum class SampleKind { unsigned_integer, signed_integer, floating };

/// Where the red sample lies in a Bayer mosaic's top-left 2x2 cell. Blue is diagonal to it.
struct BayerPattern {
  int red_x = 0;
  int red_y = 0;

  bool operator==(const BayerPattern&) const = default;
};

/// Each format exists once, for good, so its address identifies it.
struct PixelFormat {
  std::string name;
  std::vector<std::string> aliases{};
  Family family = Family::rgb;
  int planes = 1;
  int channels = 1;  ///< Of the first plane.
  int sample_bytes = 1;
  SampleKind sample_kind = SampleKind::unsigned_integer;
  bool blue_first = false;  ///< Family::rgb.
  BayerPattern pattern{};   ///< Family::bayer.
};

/// The format of the part of an image that starts at column `x` and row `y`.
const PixelFormat& format_at(const PixelFormat& format, int x, int y);

/// Looks up our name or a vendor's, in any letter case. The error lists the near names.
const PixelFormat& find_format(std::string_view name);

}  // namespace fl
