#pragma once

#include <cuda_runtime.h>

#include "frame/cuda/runtime.hpp"
#include "frame/stream.hpp"

namespace fl::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

__host__ __device__ constexpr int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}

/// Queues a kernel in its stream's context, and throws if that fails.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Stream stream,
            const Arguments&... arguments) {
  const ContextScope scope(*stream.gpu);
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.stream = native(stream.handle);
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace fl::cuda
