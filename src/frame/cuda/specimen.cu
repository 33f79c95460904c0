#include "frame/cuda/specimen.hpp"

namespace fl::cuda {
namespace {

__global__ void specimen() {}

}  // namespace

const void* specimen_kernel() {
  return reinterpret_cast<const void*>(specimen);
}

std::vector<int> built_architectures() {
  return {__CUDA_ARCH_LIST__};
}

}  // namespace fl::cuda
