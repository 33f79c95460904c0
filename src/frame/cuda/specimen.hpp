#pragma once

#include <vector>

/// An empty kernel that is compiled for the same architectures as all the others.
namespace fl::cuda {

const void* specimen_kernel();

/// As __CUDA_ARCH__ has them: 860 is compute capability 8.6.
std::vector<int> built_architectures();

}  // namespace fl::cuda
