#include "develop/cuda/excerpt.hpp"
#include "frame/cuda/launch.cuh"

namespace fl::cuda {
namespace {

__global__ void copy_runs(const __grid_constant__ Excerpt excerpt, uint16_t* buffer) {
  excerpt.copy(blockIdx.x, threadIdx.x, threadIdx.x + 1, buffer);
}

}  // namespace

void copy_excerpt(const Excerpt& excerpt, uint16_t* buffer, Stream stream) {
  launch(copy_runs, excerpt.runs(), excerpt.run_length(), stream, excerpt, buffer);
}

}  // namespace fl::cuda
