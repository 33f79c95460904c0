#include "support/claimed_gpu.hpp"

#include <cuda_runtime_api.h>

using namespace testing_support;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device);
extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  const cudaError_t result = __real_cudaDeviceGetAttribute(value, which, device);
  if (which == cudaDevAttrComputeCapabilityMajor) *value = claimed_capability / 10;
  if (which == cudaDevAttrComputeCapabilityMinor) *value = claimed_capability % 10;
  if (which == cudaDevAttrConcurrentManagedAccess) *value = claims_shared_managed_memory;
  return result;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
