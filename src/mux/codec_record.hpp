#pragma once

#include <vector>

#include "mux/sink.hpp"

namespace fl {

/// In a container each NAL unit follows its length, in this many bytes, in place of a start code.
inline constexpr int nal_length_size = 4;

/// The decoder configuration record of ISO/IEC 14496-15: MP4's avcC or hvcC, and Matroska's
/// CodecPrivate.
struct CodecRecord {
  std::vector<uint8_t> bytes;
  bool in_band = false;  ///< The samples may hold parameter sets too.
};

/// From Annex B parameter sets for 4:2:0.
CodecRecord codec_record(Codec codec, int depth, std::span<const uint8_t> headers, bool in_band);

}  // namespace fl
