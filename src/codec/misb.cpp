#include "codec/misb.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "codec/annex_b.hpp"

namespace fl {
namespace {

using Uuid = std::array<uint8_t, 16>;

/// What marks a stamp in microseconds: 7.1 and 7.2 of ST 0604.6.
constexpr Uuid h264_stamp_id{'M', 'I', 'S', 'P', 'm', 'i', 'c', 'r',
                             'o', 's', 'e', 'c', 't', 'i', 'm', 'e'};
constexpr Uuid hevc_stamp_id{0xA8, 0x68, 0x7D, 0xD4, 0xD7, 0x59, 0x37, 0x58,
                             0xA5, 0xCE, 0xF0, 0x33, 0x8B, 0x65, 0x45, 0xF1};

/// The Time Status of ST 0603. Its top bit says that the clock is not known to be locked to an
/// absolute reference, the next two report no discontinuity, and the rest are reserved as ones.
constexpr uint8_t lock_unknown = 0b1'00'11111;

constexpr uint8_t stamp_payload_size = 28;

/// Appends an SEI message of unregistered user data, and ends its NAL unit.
void append_stamp(std::vector<uint8_t>& out, const Uuid& id, uint64_t microseconds) {
  constexpr uint8_t user_data_unregistered = 5;
  constexpr uint8_t rbsp_trailing_bits = 0x80;
  out.insert(out.end(), {user_data_unregistered, stamp_payload_size});
  out.insert(out.end(), id.begin(), id.end());
  out.push_back(lock_unknown);
  // 0xFF stands between the pairs of bytes (7.4), so no emulation prevention is ever needed.
  for (int shift = 48; shift >= 0; shift -= 16) {
    out.push_back(static_cast<uint8_t>(microseconds >> (shift + 8)));
    out.push_back(static_cast<uint8_t>(microseconds >> shift));
    out.push_back(shift > 0 ? 0xFF : rbsp_trailing_bits);
  }
}

}  // namespace

SharedBytes with_precision_timestamp(std::span<const uint8_t> access_unit, Codec codec,
                                     int64_t utc_ns) {
  const auto [before, slices] = cut_at_first_slice(access_unit, codec);
  if (utc_ns < 0 || slices.size() < 2) return SharedBytes::copy_of(access_unit);

  constexpr uint8_t h264_sei = 6;
  constexpr uint8_t hevc_prefix_sei = 39 << 1;
  constexpr size_t framing = 16;
  std::vector<uint8_t> stamped;
  stamped.reserve(access_unit.size() + stamp_payload_size + framing);
  stamped.assign(before.begin(), before.end());
  if (codec == Codec::hevc) {
    append_unit(stamped, std::array{hevc_prefix_sei, slices[1]});  // In the slice's sub-layer.
  } else {
    append_unit(stamped, std::array{h264_sei});
  }
  append_stamp(stamped, codec == Codec::hevc ? hevc_stamp_id : h264_stamp_id, utc_ns / 1000);
  append_unit(stamped, slices);
  return SharedBytes(std::move(stamped));
}

std::optional<int64_t> read_precision_timestamp(std::span<const uint8_t> payload) {
  const auto has = [&](const Uuid& id) { return std::ranges::equal(payload.first(id.size()), id); };
  if (payload.size() != stamp_payload_size || !(has(h264_stamp_id) || has(hevc_stamp_id))) {
    return std::nullopt;
  }
  uint64_t microseconds = 0;
  for (size_t at = sizeof(Uuid) + sizeof lock_unknown; at < payload.size(); at += 3) {
    microseconds = microseconds << 16 | payload[at] << 8 | payload[at + 1];
  }
  if (microseconds > INT64_MAX / 1000) return std::nullopt;
  return static_cast<int64_t>(microseconds);
}

}  // namespace fl
