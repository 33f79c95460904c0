#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "frame/cuda/runtime.hpp"
#include "measure.hpp"

namespace bench {

inline void check(cudaError_t result) {
  fl::cuda::check(result, "run the benchmark");
}

inline std::shared_ptr<uint8_t> device_bytes(size_t count) {
  void* data = nullptr;
  check(cudaMalloc(&data, count));
  return {static_cast<uint8_t*>(data), cudaFree};
}

inline std::shared_ptr<uint8_t> pinned_bytes(size_t count) {
  void* data = nullptr;
  check(cudaMallocHost(&data, count));
  return {static_cast<uint8_t*>(data), cudaFreeHost};
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

/// A contender that replays `queue(0)` to `queue(count - 1)` as a graph, and gives the GPU's
/// microseconds for each.
inline std::function<double()> graph_time(cudaStream_t stream, int count,
                                          const std::function<void(int)>& queue) {
  queue(0);  // Loads the kernels.
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < count; ++i) queue(i);
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiate(&replay, graph, 0));
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  return [=] {
    check(cudaEventRecord(start, stream));
    check(cudaGraphLaunch(replay, stream));
    check(cudaEventRecord(end, stream));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    return 1000.0 * milliseconds / count;
  };
}

}  // namespace bench
