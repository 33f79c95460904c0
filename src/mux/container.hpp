#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encode/encoder.hpp"

namespace fl {

/// A kind of output file.
struct Container {
  enum class Framing { none, y4m, pictures, muxed };

  std::string_view extension;
  Framing framing;
  std::optional<Codec> codec;      ///< Nothing if it takes both H.264 and HEVC.
  std::string_view format;         ///< Of the pixels that it stores; empty for the frames' own.
  std::string_view deep_format{};  ///< The same with more than 8 bits, if it can hold those.

  bool holds_frames_as_they_are() const { return format.empty(); }

  /// The codec and the pixels to use, given the user's wishes. Both throw if it cannot hold them.
  Codec choose_codec(const EncodeOptions& wanted) const;
  const PixelFormat& choose_format(const EncodeOptions& wanted, const PixelFormat& source) const;
};

/// The container called `name`, or if `name` is empty, the one for the path's extension. Standard
/// output has no extension: it gets Y4M, or an Annex B stream if any video option is set, or
/// Matroska for FFV1.
const Container& choose_container(const std::string& path, std::string_view name,
                                  const EncodeOptions& options);

/// The extensions of all containers.
std::vector<std::string> container_extensions();

/// For packets that go to no file.
const Container& packets_alone(const EncodeOptions& options);

/// The bare stream of the video codec that the options name.
const Container& annex_b(const EncodeOptions& options);

}  // namespace fl
