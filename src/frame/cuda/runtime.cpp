#include "frame/cuda/runtime.hpp"

#include "base/error.hpp"

namespace fl::cuda {
namespace {

struct Driver {
  decltype(&cuDeviceGet) get_device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain_context =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxGetCurrent) get_context =
      driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_context =
      driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
};

/// The first call, which may throw, comes from retain_primary_context().
const Driver& driver() {
  static const Driver functions;
  return functions;
}

}  // namespace

void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // It is reported here, and must not surface again in a later call.
  fail(result == cudaErrorMemoryAllocation ? Fault::memory : Fault::gpu,
       "CUDA could not {}: {} ({})", action, cudaGetErrorString(result), cudaGetErrorName(result));
}

void* driver_symbol(const char* name) {
  void* symbol = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned interface_version = 12000;
  check(cudaGetDriverEntryPointByVersion(name, &symbol, interface_version, cudaEnableDefault),
        "look up a driver function");
#else
  check(cudaGetDriverEntryPoint(name, &symbol, cudaEnableDefault), "look up a driver function");
#endif
  if (!symbol) fail(Fault::unavailable, "the NVIDIA driver has no function {}; update it", name);
  return symbol;
}

CUcontext retain_primary_context(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(driver().get_device(&device, ordinal), "find the GPU");
  check(driver().retain_context(&context, device), "start the GPU");
  return context;
}

ContextScope::ContextScope(CUcontext context) noexcept {
  // These fail only while the process exits, and then so does the call that the scope guards.
  driver().get_context(&previous_);
  switched_ = previous_ != context && driver().set_context(context) == CUDA_SUCCESS;
}

ContextScope::~ContextScope() {
  if (switched_) driver().set_context(previous_);
}

}  // namespace fl::cuda
