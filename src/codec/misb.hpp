#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/bytes.hpp"
#include "codec/codec.hpp"

namespace fl {

/// A copy of an H.264 or HEVC access unit with a Precision Time Stamp (MISB ST 0604) before its
/// first slice. The stamp counts microseconds since 1970, so an earlier or unknown time gives none.
SharedBytes with_precision_timestamp(std::span<const uint8_t> access_unit, Codec codec,
                                     int64_t utc_ns);

/// The microseconds in an SEI message of unregistered user data, if it is such a stamp.
std::optional<int64_t> read_precision_timestamp(std::span<const uint8_t> payload);

}  // namespace fl
