#pragma once

#include "picture.hpp"

/// Buffers that are ordinary video/x-raw to any other element, and frames to ours. Pixels that were
/// made on a GPU stay there unless someone maps them, and those from the host are page-locked.
namespace plugin {

/// `device` is a GPU, or `cpu`.
Ref<GstBufferPool> new_frame_pool(int device);

/// For a buffer of such a pool that still has its layout: the frame that holds its pixels, on the
/// GPU if they are there.
std::optional<Frame> newest_frame_in(GstBuffer* buffer, const Picture& picture);

/// Likewise the frame into which to write them all, on the pool's device.
std::optional<Frame> blank_frame_in(GstBuffer* buffer, const Picture& picture);

}  // namespace plugin
