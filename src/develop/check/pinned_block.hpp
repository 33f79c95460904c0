#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "frame/gpu.hpp"

namespace fl {

inline constexpr size_t pinned_block_bytes = size_t{256} << 10;

/// A block of pinned memory. When its last handle has gone it is kept for reuse, and
/// never freed, because freeing pinned memory waits for the whole GPU.
std::shared_ptr<uint8_t> borrow_pinned_block(Gpu& gpu);

}  // namespace fl
