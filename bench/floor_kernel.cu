#include "floor_kernel.hpp"

namespace bench {
namespace {

__global__ void move_bytes(const uint4* raw, uint4* luma, uint2* chroma, size_t count) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  const uint4 pixels = raw[i];
  luma[i] = pixels;
  chroma[i] = {pixels.x ^ pixels.y, pixels.z ^ pixels.w};
}

}  // namespace

void queue_floor_kernel(const uint8_t* raw, uint8_t* yuv, size_t pixels, cudaStream_t stream) {
  const size_t count = pixels / sizeof(uint4);
  move_bytes<<<(count + 255) / 256, 256, 0, stream>>>(
      reinterpret_cast<const uint4*>(raw), reinterpret_cast<uint4*>(yuv),
      reinterpret_cast<uint2*>(yuv + pixels), count);
}

}  // namespace bench
