#pragma once

#include "frame/frame.hpp"

namespace fl {

/// Copies the pixels and the stamp between frames of one size and format, wherever they live.
void copy(const Frame& source, const Frame& target, StreamChoice stream = on_host);

/// The same, unchecked, on a stream that can reach both frames.
void copy_on(Stream stream, const Frame& source, const Frame& target);

/// The frame itself if it is in `memory` and has no padding, or else an unpadded copy in `memory`.
Frame continuous(const Frame& frame, Memory memory, StreamChoice stream = on_host);

/// Copies images of one size and format: on the host, or queued on a GPU stream.
void copy_image(const Image& source, const Image& target, Stream stream = {});

void copy_plane(Plane from, Plane to, PlaneExtent extent, Stream stream = {});

/// The GPU that holds either of two places, or null if both are host memory. If both are on GPUs,
/// it is the target's.
Gpu* gpu_holding(Place source, Place target);

}  // namespace fl
