#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>

/// A host program's own CUDA work. The API tests link their own static runtime for it.
namespace testing_support {

inline void cuda_check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

class CudaStream {
 public:
  CudaStream();
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }
  void wait() const { cuda_check(cudaStreamSynchronize(stream_)); }
  bool busy() const { return cudaStreamQuery(stream_) == cudaErrorNotReady; }

 private:
  cudaStream_t stream_ = nullptr;
};

struct Pixels {
  void* data;
  size_t pitch;
  size_t row_bytes;
  int rows;
};

/// Keeps the stream busy.
void stall(cudaStream_t stream, int microseconds);

/// Sets every 32-bit word.
void fill(cudaStream_t stream, Pixels pixels, uint32_t value);

/// Adds to `*count` the 32-bit words that differ from `value`.
void count_wrong(cudaStream_t stream, Pixels pixels, uint32_t value, uint32_t* count);

}  // namespace testing_support
