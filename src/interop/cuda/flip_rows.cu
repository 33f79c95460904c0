#include "frame/cuda/launch.cuh"
#include "interop/cuda/shared_storage.hpp"

namespace fl::cuda {
namespace {

constexpr int block_size = 256;

/// A block swaps two rows. It moves 8 bytes at a time, the alignment of I420's chroma rows in a
/// staging buffer.
__global__ void swap_rows(Plane plane, int rows) {
  auto* const top = reinterpret_cast<uint2*>(plane.row(blockIdx.x));
  auto* const bottom = reinterpret_cast<uint2*>(plane.row(rows - 1 - blockIdx.x));
  for (size_t i = threadIdx.x; i < plane.pitch / sizeof(uint2); i += block_size) {
    const uint2 upper = top[i];
    top[i] = bottom[i];
    bottom[i] = upper;
  }
}

}  // namespace

void flip_rows(const Image& image, Stream stream) {
  for (int i = 0; i < image.spec.format->planes; ++i) {
    const int rows = image.spec.extent(i).rows;
    if (rows > 1) launch(swap_rows, rows / 2, block_size, stream, image.planes[i], rows);
  }
}

}  // namespace fl::cuda
