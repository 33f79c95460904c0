#include <cuda.h>

#include <array>
#include <atomic>

#include "base/loaded_library.hpp"
#include "frame/gpu.hpp"

namespace fl {

// This asks the driver directly, as the runtime would start CUDA in a process that has no use for
// it.
Whereabouts locate(const void* address) {
  static std::atomic<decltype(&cuPointerGetAttributes)> query;
  if (!query) {
    query =
        loaded_function<decltype(cuPointerGetAttributes)>("libcuda.so.1", "cuPointerGetAttributes");
    if (!query) return {};
  }
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, attributes.size()> values{&type, &managed, &ordinal};
  if (query.load()(attributes.size(), attributes.data(), values.data(),
                   reinterpret_cast<CUdeviceptr>(address)) != CUDA_SUCCESS) {
    return {};
  }
  return {managed                        ? Memory::managed
          : type == CU_MEMORYTYPE_DEVICE ? Memory::device
          : type == CU_MEMORYTYPE_HOST   ? Memory::pinned
                                         : Memory::host,
          ordinal};
}

}  // namespace fl
