#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "format/image.hpp"

namespace fl {

/// What a JPEG stream says before its first scan (ITU-T T.81, annex B).
struct JpegHeader {
  enum class Process { baseline, extended, progressive, lossless };

  Process process;
  int bits;
  Size size;
  int components;
  bool is_plain;       ///< No component is subsampled, and the first scan has them all.
  size_t scan_offset;  ///< Where that scan's data starts.

  int64_t row_samples() const { return int64_t{size.width} * components; }
};

/// Nothing if the header is damaged, or is for arithmetic or hierarchical coding.
std::optional<JpegHeader> read_jpeg_header(std::span<const uint8_t> stream);

}  // namespace fl
