#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "base/process.hpp"
#include "frame/cuda/runtime.hpp"
#include "frame/cuda/specimen.hpp"
#include "frame/gpu.hpp"
#include "frame/spare_memory.hpp"

namespace fl {
namespace {

using cuda::check;
using cuda::ContextScope;
using cuda::native;

cudaError_t queue_copy(Plane from, Plane to, PlaneExtent extent, cudaStream_t stream) {
  const auto [bytes, rows] = extent;
  constexpr cudaMemcpyKind kind = cudaMemcpyDefault;
  if (from.array) {
    return cudaMemcpy2DFromArrayAsync(to.data, to.pitch, static_cast<cudaArray_t>(from.array), 0, 0,
                                      bytes, rows, kind, stream);
  }
  if (to.array) {
    return cudaMemcpy2DToArrayAsync(static_cast<cudaArray_t>(to.array), 0, 0, from.data, from.pitch,
                                    bytes, rows, kind, stream);
  }
  if (rows == 1) return cudaMemcpyAsync(to.data, from.data, bytes, kind, stream);
  return cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch, bytes, rows, kind, stream);
}

/// A lock-free cache of handles that are slow to create.
template <size_t Capacity>
class HandleCache {
 public:
  void* take() {
    for (std::atomic<void*>& slot : slots_) {
      if (void* const spare = slot ? slot.exchange(nullptr) : nullptr) return spare;
    }
    return nullptr;
  }

  bool keep(void* handle) {
    return std::ranges::any_of(slots_, [&](std::atomic<void*>& slot) {
      void* empty = nullptr;
      return !slot && slot.compare_exchange_strong(empty, handle);
    });
  }

 private:
  std::array<std::atomic<void*>, Capacity> slots_{};
};

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int ordinal)
      : ordinal_(ordinal), context_(cuda::retain_primary_context(ordinal)) {
    require_code();
  }

  int ordinal() const override { return ordinal_; }
  CUcontext context() const { return context_; }

  std::string description() const override {
    cudaDeviceProp properties{};
    int driver = 0;
    check(cudaGetDeviceProperties(&properties, ordinal_), "describe the GPU");
    check(cudaDriverGetVersion(&driver), "describe the driver");
    return fmt::format("{}, compute capability {}.{}, {} MiB, driver for CUDA {}.{}",
                       properties.name, properties.major, properties.minor,
                       properties.totalGlobalMem >> 20, driver / 1000, driver % 1000 / 10);
  }

  bool shares_managed_memory() const override {
    int shares = 0;
    cudaDeviceGetAttribute(&shares, cudaDevAttrConcurrentManagedAccess, ordinal_);
    return shares != 0;
  }

  void* allocate(Memory memory, size_t bytes) override {
    void* data = SpareMemory::shared().take({memory, this}, bytes);
    if (data) return data;
    // Made first, as nothing may throw once the memory is there.
    const std::string action =
        fmt::format("allocate {} bytes of {} memory", bytes, name_of(memory));
    const ContextScope scope(context_);
    const auto attempt = [&] {
      return is_page_locked(memory)      ? cudaHostAlloc(&data, bytes, cudaHostAllocPortable)
             : memory == Memory::managed ? cudaMallocManaged(&data, bytes)
                                         : cudaMalloc(&data, bytes);
    };
    cudaError_t result = attempt();
    if (result == cudaErrorMemoryAllocation && SpareMemory::shared().free_all()) {
      cudaGetLastError();
      result = attempt();
    }
    check(result, action.c_str());
    return data;
  }

  void recycle(Memory memory, void* data, size_t bytes) noexcept override {
    if (!SpareMemory::shared().keep({{memory, this}, bytes, data})) free(memory, data);
  }

  void free(Memory memory, void* data) noexcept override {
    const ContextScope scope(context_);
    is_page_locked(memory) ? cudaFreeHost(data) : cudaFree(data);
  }

  void lock_pages(void* data, size_t bytes) override {
    const ContextScope scope(context_);
    int same_address = 0;
    check(cudaDeviceGetAttribute(&same_address, cudaDevAttrCanUseHostPointerForRegisteredMem,
                                 ordinal_),
          "describe the GPU");
    if (!same_address) {
      fail(Fault::unavailable, "GPU {} cannot use page-locked memory at its host address",
           ordinal_);
    }
    check(cudaHostRegister(data, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped),
          "page-lock the memory");
  }

  void unlock_pages(void* data) noexcept override {
    const ContextScope scope(context_);
    cudaHostUnregister(data);
  }

  StreamHandle take_stream() override {
    if (const StreamHandle spare = spare_streams_.take()) return spare;
    const ContextScope scope(context_);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return stream;
  }

  void return_stream(StreamHandle stream) noexcept override {
    const ContextScope scope(context_);
    if (cudaStreamQuery(native(stream)) == cudaSuccess && spare_streams_.keep(stream)) return;
    cudaStreamDestroy(native(stream));
  }

  uint64_t stream_id(StreamHandle stream) override {
    const ContextScope scope(context_);
    unsigned long long id = 0;
    check(cudaStreamGetId(native(stream), &id), "use the stream");
    return id;
  }

  EventHandle create_event() override {
    if (const EventHandle spare = spare_events_.take()) return spare;
    const ContextScope scope(context_);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    return event;
  }

  void destroy_event(EventHandle event) noexcept override {
    if (spare_events_.keep(event)) return;
    const ContextScope scope(context_);
    cudaEventDestroy(static_cast<cudaEvent_t>(event));
  }

  void record(EventHandle event, StreamHandle stream) override {
    const ContextScope scope(context_);
    check(cudaEventRecord(static_cast<cudaEvent_t>(event), native(stream)),
          "record an event on the stream, which must belong to the frame's GPU");
  }

  void make_wait(StreamHandle stream, EventHandle event) override {
    const ContextScope scope(context_);
    check(cudaStreamWaitEvent(native(stream), static_cast<cudaEvent_t>(event)), "order the stream");
  }

  bool reached(EventHandle event) override {
    const ContextScope scope(context_);
    const cudaError_t result = cudaEventQuery(static_cast<cudaEvent_t>(event));
    if (result == cudaErrorNotReady) return false;
    check(result, "finish the work on a frame");
    return true;
  }

  void copy(Plane from, Plane to, PlaneExtent extent, StreamHandle stream) override {
    const ContextScope scope(context_);
    check(queue_copy(from, to, extent, native(stream)), "copy a frame");
  }

 private:
  /// Page-locked memory keeps the promise of managed memory where CUDA's own does not.
  bool is_page_locked(Memory memory) const {
    return memory == Memory::pinned || (memory == Memory::managed && !shares_managed_memory());
  }

  /// Without this, the first kernel would fail in the middle of a job, too late to take the CPU.
  void require_code() const {
    constexpr std::array no_code{cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                                 cudaErrorUnsupportedPtxVersion, cudaErrorJitCompilerNotFound,
                                 cudaErrorJitCompilationDisabled};
    const ContextScope scope(context_);
    cudaFuncAttributes attributes{};
    const cudaError_t result = cudaFuncGetAttributes(&attributes, cuda::specimen_kernel());
    if (std::ranges::count(no_code, result) == 0) return check(result, "load a kernel");
    cudaGetLastError();

    std::string built;
    for (const int architecture : cuda::built_architectures()) {
      built += fmt::format(" {}.{}", architecture / 100, architecture % 100 / 10);
    }
    fail(Fault::unavailable,
         "GPU {} ({}) cannot run this build, which is for compute capability{}: {}. For a GPU from "
         "7.5 on, build framelane on this machine, or with the release preset",
         ordinal_, description(), built, cudaGetErrorString(result));
  }

  int ordinal_;
  CUcontext context_;
  /// These are cached, as every blocking call needs a stream, and every wrapped frame needs an
  /// event.
  HandleCache<256> spare_streams_;
  HandleCache<4096> spare_events_;
};

GpuCensus take_census() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess && count > 0) return {count, ""};
  cudaGetLastError();

  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return {0, "no NVIDIA driver is installed"};
  if (result == cudaErrorInsufficientDriver) {
    return {0, fmt::format("the NVIDIA driver supports CUDA {}.{}, and this build needs CUDA {}",
                           driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000)};
  }
  return {0, cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result)};
}

struct Gpus {
  GpuCensus census = take_census();
  GpuCensus census_after_fork{0, "CUDA was started before this process was forked"};
  ForkGuard fork_guard;
  std::mutex starting;
  std::vector<std::atomic<CudaGpu*>> started = decltype(started)(census.count);
};

}  // namespace

CUcontext cuda::context_of(const Gpu& gpu) {
  return static_cast<const CudaGpu&>(gpu).context();
}

const GpuCensus& gpu_census() {
  const auto& gpus = immortal<Gpus>();
  return gpus.census.count > 0 && gpus.fork_guard.inherited() ? gpus.census_after_fork
                                                              : gpus.census;
}

Gpu& open_gpu(int ordinal) {
  auto& gpus = immortal<Gpus>();
  const int count = gpu_census().count;
  if (ordinal < 0) fail(Fault::argument, "{} is not the number of a GPU", ordinal);
  if (count == 0) fail(Fault::unavailable, "no GPU is usable: {}", gpu_census().why_none);
  if (ordinal >= count) {
    fail(Fault::unavailable, "there is no GPU {}; this machine has {}, numbered from 0", ordinal,
         count);
  }
  std::atomic<CudaGpu*>& slot = gpus.started[ordinal];
  if (!slot) {
    const std::lock_guard lock(gpus.starting);
    if (!slot) slot = new CudaGpu(ordinal);
  }
  return *slot;
}

}  // namespace fl
