#pragma once

#include "encode/v4l2/inputs.hpp"

namespace fl::v4l2 {

/// Allocates the dma-bufs from a dma-heap if the device can import them, as the CPU caches that
/// memory. Otherwise the device allocates and exports them.
Inputs allocate_dma_bufs(const InputRequest& request);

}  // namespace fl::v4l2
