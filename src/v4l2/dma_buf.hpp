#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/posix.hpp"
#include "frame/storage.hpp"
#include "v4l2/queue.hpp"

namespace fl::v4l2 {

/// From /dev/dma_heap/`heap`. The descriptor is empty if there is no such heap, or it is full.
Descriptor allocate_dma_buf(const std::string& heap, size_t bytes);

/// Where the planes of a 4:2:0 image lie in the driver's buffers, of which there is one for each of
/// `format`'s memory planes. Throws if they do not fit.
Planes planes_in(const std::vector<std::span<uint8_t>>& buffers, const Format& format,
                 const ImageSpec& spec);

/// Host memory that a device can use too. It is mapped once, and each access synchronises the CPU's
/// caches.
std::unique_ptr<Storage> dma_buf_storage(std::vector<Descriptor> dma_bufs, const Format& format,
                                         const ImageSpec& spec);

}  // namespace fl::v4l2
