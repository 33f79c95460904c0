#pragma once

#include <gst/video/video.h>

#include <array>
#include <optional>
#include <string>

#include "support.hpp"

namespace plugin {

inline constexpr const char* cuda_feature = "memory:CUDAMemory";

/// What fixed caps say of their buffers.
struct Picture {
  FrameSpec spec;
  Gamma gamma = Gamma::none;  ///< sRGB, or none for any other.
  bool in_cuda_memory = false;
  std::optional<GstVideoInfo> info{};  ///< A mosaic has none.

  // The layout of a buffer without a GstVideoMeta.
  std::array<size_t, FL_MAX_PLANES> offsets{};
  std::array<size_t, FL_MAX_PLANES> strides{};
  size_t bytes = 0;

  /// Throws if framelane cannot take them.
  explicit Picture(const GstCaps* caps);

  bool is_raw() const { return !info || GST_VIDEO_INFO_IS_GRAY(&*info); }
  bool is_ycbcr() const { return info && GST_VIDEO_INFO_IS_YUV(&*info); }

  /// Throws for colours that framelane would tag wrongly: those of wide gamuts and of HDR.
  void require_known_colours() const;

  /// The planes of a buffer of that layout.
  std::array<Plane, FL_MAX_PLANES> planes_at(void* data) const;
};

/// Frame::wrap(), for as many planes as have data.
template <class Release>
Frame wrap(const FrameSpec& spec, const std::array<Plane, FL_MAX_PLANES>& planes, Release release) {
  const auto [a, b, c] = planes;
  if (c.data) return Frame::wrap(spec, {a, b, c}, std::move(release));
  if (b.data) return Frame::wrap(spec, {a, b}, std::move(release));
  return Frame::wrap(spec, {a}, std::move(release));
}

/// framelane's name for the format in a structure of caps, or null.
const char* format_named(const char* name);

/// The size and the format of a structure, if it has just one of each.
std::optional<FrameSpec> fixed_spec(const GstStructure* structure);

/// Caps for pad templates.
std::string mosaic_caps();
std::string readable_caps();
std::string writable_caps();

GstVideoColorimetry colorimetry_of(Colour colour, Gamma gamma);

}  // namespace plugin
