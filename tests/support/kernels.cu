#include "support/kernels.hpp"

namespace testing_support {
namespace {

__device__ uint64_t nanoseconds() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void spin(int microseconds) {
  const uint64_t end = nanoseconds() + 1000ULL * microseconds;
  while (nanoseconds() < end) __nanosleep(1000);
}

__device__ uint32_t* row_of(Pixels pixels) {
  return reinterpret_cast<uint32_t*>(static_cast<char*>(pixels.data) + blockIdx.x * pixels.pitch);
}

__global__ void fill_words(Pixels pixels, uint32_t value) {
  for (size_t i = threadIdx.x; i < pixels.row_bytes / 4; i += blockDim.x) row_of(pixels)[i] = value;
}

__global__ void count_words(Pixels pixels, uint32_t value, uint32_t* count) {
  for (size_t i = threadIdx.x; i < pixels.row_bytes / 4; i += blockDim.x) {
    if (row_of(pixels)[i] != value) atomicAdd(count, 1);
  }
}

}  // namespace

CudaStream::CudaStream() {
  cuda_check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  // Loading a kernel on first use may wait for the whole GPU, which would hide a missing wait.
  cudaFuncAttributes attributes;
  cuda_check(cudaFuncGetAttributes(&attributes, spin));
  cuda_check(cudaFuncGetAttributes(&attributes, fill_words));
  cuda_check(cudaFuncGetAttributes(&attributes, count_words));
}

void stall(cudaStream_t stream, int microseconds) {
  spin<<<1, 1, 0, stream>>>(microseconds);
  cuda_check(cudaGetLastError());
}

void fill(cudaStream_t stream, Pixels pixels, uint32_t value) {
  fill_words<<<pixels.rows, 128, 0, stream>>>(pixels, value);
  cuda_check(cudaGetLastError());
}

void count_wrong(cudaStream_t stream, Pixels pixels, uint32_t value, uint32_t* count) {
  count_words<<<pixels.rows, 128, 0, stream>>>(pixels, value, count);
  cuda_check(cudaGetLastError());
}

}  // namespace testing_support
