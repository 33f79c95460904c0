#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/packing.hpp"

namespace fl {

/// What a format's samples mean.
enum class Family {
  bayer,   ///< One colour a pixel, in a repeating 2x2 cell.
  mono,    ///< Grey.
  rgb,     ///< Interleaved, perhaps with alpha, or in three planes.
  yuv420,  ///< Luma, then chroma at half the width and height, in one plane or two.
  yuv422,  ///< One plane, in which two pixels of a row share their Cb and Cr.
  array,   ///< Plain numbers, one to four for each element.
};

enum class SampleKind { unsigned_integer, signed_integer, floating };

/// A Bayer colour filter array (CFA): where red is in the top-left 2x2 cell. Blue is diagonal.
struct CfaPattern {
  int red_x = 0;
  int red_y = 0;

  /// 0 for red, 1 for green and 2 for blue.
  constexpr int colour_at(int x, int y) const { return ((x ^ red_x) & 1) + ((y ^ red_y) & 1); }

  bool operator==(const CfaPattern&) const = default;
};

/// Each format exists once and is never destroyed, so its address identifies it.
struct PixelFormat {
  std::string name;
  Family family = Family::rgb;
  int planes = 1;
  int channels = 1;  ///< Of the first plane.
  SampleLayout samples{};
  SampleKind sample_kind = SampleKind::unsigned_integer;
  bool blue_first = false;    ///< Family::rgb.
  bool chroma_first = false;  ///< Family::yuv422.
  CfaPattern cfa{};           ///< Family::bayer.

  /// Whether it is what a sensor gives: one integer a pixel.
  bool raw() const {
    return (family == Family::bayer || family == Family::mono) &&
           sample_kind == SampleKind::unsigned_integer;
  }

  bool ycbcr() const { return family == Family::yuv420 || family == Family::yuv422; }

  /// 0 if samples share bytes.
  int sample_bytes() const { return samples.packed() ? 0 : samples.group_bytes(); }
};

const std::vector<PixelFormat>& all_formats();

/// The format of the part of an image that starts at column `x` and row `y`.
const PixelFormat& format_at(const PixelFormat& format, int x, int y);

/// The same pixels with their samples laid out in another way, or null if there is no such format.
const PixelFormat* with_samples(const PixelFormat& format, SampleLayout samples);

/// The same words with the samples this many bits up. Throws if they do not fit.
const PixelFormat& with_shift(const PixelFormat& format, int shift);

/// Looks up our name or a vendor's, in any letter case. The error lists the near names, or the
/// layouts that a name could mean.
const PixelFormat& find_format(std::string_view name);

}  // namespace fl
