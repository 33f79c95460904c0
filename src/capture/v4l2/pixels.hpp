#pragma once

#include <span>

#include "v4l2/queue.hpp"

/// What a camera's buffers hold, in our terms.
namespace fl::v4l2 {

/// The format of the frames made from a fourcc, or null if there is none.
const PixelFormat* format_of(uint32_t fourcc);

/// JPEG becomes NV12 as it is read.
bool is_jpeg(uint32_t fourcc);

/// The frames made from buffers of a format, with the driver's colour description.
ImageSpec spec_of(const Format& format, const PixelFormat& ours);

/// The filled part of each of a buffer's planes.
using Payload = std::array<std::span<uint8_t>, max_planes>;

/// The planes within a payload, or nothing if it is too short to hold them.
std::optional<Planes> find_pixels(const Payload& payload, const Format& format,
                                  const ImageSpec& spec);

}  // namespace fl::v4l2
