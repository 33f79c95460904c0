#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace bench {

/// The least that developing to 4:2:0 could cost: reads a byte and writes one and a half a pixel.
void queue_floor_kernel(const uint8_t* raw, uint8_t* yuv, size_t pixels, cudaStream_t stream);

}  // namespace bench
