#include <cuda.h>
#include <link.h>

#include <array>
#include <atomic>

#include "base/loaded_library.hpp"
#include "frame/gpu.hpp"

namespace fl {
namespace {

using Query = decltype(cuPointerGetAttributes);

/// A count that grows each time the process loads a shared library.
unsigned long long library_loads() {
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* result) {
        *static_cast<unsigned long long*>(result) = library->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

/// Null until someone has loaded the driver. A failed look-up searches the disk, so it is repeated
/// only after another library has been loaded.
Query* find_query() {
  static std::atomic<Query*> found;
  static std::atomic<unsigned long long> missing_at;
  if (found) return found;
  const unsigned long long loads = library_loads();
  if (loads == missing_at) return nullptr;
  if (Query* const query = loaded_function<Query>("libcuda.so.1", "cuPointerGetAttributes"))
    return found = query;
  missing_at = loads;
  return nullptr;
}

}  // namespace

// This asks the driver directly, as the runtime would start CUDA in a process that has no use for
// it.
MemoryLocation locate(const void* address) {
  Query* const query = find_query();
  if (!query) return {};
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, attributes.size()> values{&type, &managed, &ordinal};
  if (query(attributes.size(), attributes.data(), values.data(),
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
