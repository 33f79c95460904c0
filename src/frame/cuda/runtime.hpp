#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "base/immovable.hpp"
#include "frame/gpu.hpp"

/// What every file that calls CUDA shares.
namespace fl::cuda {

/// Throws unless `result` is success. `action` completes "CUDA could not ...".
void check(cudaError_t result, const char* action);

inline void check(CUresult result, const char* action) {
  check(static_cast<cudaError_t>(result), action);  // The two interfaces share their codes.
}

/// A driver function, found at run time: a build with CUDA must start without a driver.
void* driver_symbol(const char* name);

template <class Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(driver_symbol(name));
}

/// Retains a device's primary context for the life of the process.
CUcontext retain_primary_context(int ordinal);

/// The context of a GPU that open_gpu() gave.
CUcontext context_of(const Gpu& gpu);

/// Makes a context current, and puts back what was there. cudaSetDevice() cannot do that: the
/// caller may have a context of its own making, or none, and restoring "device 0" would create one.
class ContextScope : Immovable {
 public:
  explicit ContextScope(CUcontext context) noexcept;
  explicit ContextScope(const Gpu& gpu) noexcept : ContextScope(context_of(gpu)) {}
  ~ContextScope();

 private:
  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

inline cudaStream_t native(Gpu::StreamHandle stream) {
  return static_cast<cudaStream_t>(stream);
}

}  // namespace fl::cuda
