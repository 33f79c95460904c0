#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codec/annex_b.hpp"
#include "encode/level.hpp"

namespace fl::v4l2 {

struct Setting {
  uint32_t control = 0;
  int32_t value = 0;
};

/// A compressed format, in the kernel's terms. A control of 0 is one that the format lacks.
struct Coding {
  const char* name;
  uint32_t fourcc;
  /// Drivers' own flags cannot be trusted: some never mark a key frame, and some mark every intra
  /// picture.
  AccessUnit (*inspect)(std::span<const uint8_t> bytes);
  uint32_t intra_qp = 0;
  uint32_t inter_qp = 0;
  uint32_t min_qp = 0;
  uint32_t max_qp = 0;
  std::optional<LevelChoice> choice{};
  Setting level{};  ///< That of `choice`.
  int32_t highest_level = 0;
  std::vector<Setting> preferences{};  ///< Optional: a device may refuse any of these.
};

Coding coding_for(const EncoderConfig& config);

}  // namespace fl::v4l2
