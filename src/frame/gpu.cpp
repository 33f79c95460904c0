#include "frame/gpu.hpp"

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace fl {

const char* name_of(Memory memory) {
  constexpr std::array names{"pageable host", "pinned", "managed", "device"};
  return names.at(static_cast<size_t>(memory));
}

Gpu* choose_gpu(int device, std::string* why_not) {
  if (device == device_cpu) return nullptr;
  if (device != device_auto) return &open_gpu(device);
  try {
    return &open_gpu(0);
  } catch (const Error& error) {
    if (why_not) *why_not = error.what();
    return nullptr;
  }
}

#if !FRAMELANE_HAS_CUDA

const GpuCensus& gpu_census() {
  struct NoGpus : GpuCensus {
    NoGpus() : GpuCensus{0, "this build of framelane has no CUDA"} {}
  };
  return immortal<NoGpus>();
}

MemoryLocation locate(const void* /*address*/) {
  return {};
}

Gpu& open_gpu(int /*ordinal*/) {
  fail(Fault::unavailable, "no GPU is usable: {}", gpu_census().why_none);
}

#endif

}  // namespace fl
