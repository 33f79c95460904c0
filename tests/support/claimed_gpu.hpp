#pragma once

#include <atomic>

/// What the library is told of the GPU, whatever that is. The linker wraps cudaDeviceGetAttribute.
namespace testing_support {

inline std::atomic<int> claimed_capability = 89;  ///< In tenths.
inline std::atomic<bool> claims_shared_managed_memory = true;

}  // namespace testing_support
