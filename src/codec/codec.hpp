#pragma once

#include <array>
#include <cstddef>

namespace fl {

/// `raw` packets are the frame's planes without padding.
enum class Codec { h264, hevc, ffv1, png, tiff, dng, raw };

enum class Preset { balanced, fast };

struct CodecTraits {
  const char* name;  ///< For messages.
  /// Pictures are predicted from earlier ones, and packets are Annex B NAL units.
  bool video;
};

constexpr CodecTraits traits_of(Codec codec) {
  constexpr std::array<CodecTraits, 7> table{{{"H.264", true},
                                              {"HEVC", true},
                                              {"FFV1", false},
                                              {"PNG", false},
                                              {"TIFF", false},
                                              {"DNG", false},
                                              {"uncompressed", false}}};
  return table.at(static_cast<size_t>(codec));
}

constexpr const char* name_of(Codec codec) {
  return traits_of(codec).name;
}

constexpr bool is_video(Codec codec) {
  return traits_of(codec).video;
}

}  // namespace fl
