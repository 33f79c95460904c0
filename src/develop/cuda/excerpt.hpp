#pragma once

#include "develop/check/excerpt.hpp"
#include "frame/stream.hpp"

namespace fl::cuda {

/// Queues one small kernel that copies the excerpt. The stream's GPU must be able to reach the
/// image and `buffer`.
void copy_excerpt(const Excerpt& excerpt, uint16_t* buffer, Stream stream);

}  // namespace fl::cuda
