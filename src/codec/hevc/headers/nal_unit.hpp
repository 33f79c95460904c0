#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "codec/nal_writer.hpp"

namespace fl::hevc {

/// nal_unit_type (Table 7-1).
enum class NalType : uint8_t { trail_r = 1, idr_n_lp = 20, vps = 32, sps = 33, pps = 34 };

/// Starts a unit (7.3.1.2) of the only layer and sub-layer.
inline NalWriter start_nal_unit(std::vector<uint8_t>& stream, NalType type) {
  NalWriter out(stream, static_cast<uint8_t>(static_cast<int>(type) << 1));
  out.bits(8, 1);  // nuh_temporal_id_plus1
  return out;
}

/// Of a slice header (7.3.6.1). The sizes count the bytes of emulation prevention.
inline void write_entry_points(NalWriter& out, std::span<const uint32_t> substream_sizes) {
  const std::span offsets = substream_sizes.first(substream_sizes.size() - 1);
  out.ue(offsets.size());  // num_entry_point_offsets
  if (offsets.empty()) return;
  const auto width = static_cast<int>(std::bit_width(std::ranges::max(offsets)));
  out.ue(width - 1);  // offset_len_minus1
  for (const uint32_t offset : offsets) out.bits(width, offset - 1);
}

}  // namespace fl::hevc
