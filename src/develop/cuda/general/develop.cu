#include "develop/cuda/general/readers.cuh"
#include "develop/cuda/general/steps.hpp"
#include "develop/cuda/general/strips.cuh"
#include "develop/cuda/general/writers.cuh"

namespace fl::cuda {
namespace {

constexpr int repack_threads = 128;

/// Each thread moves a 2x2 cell.
template <bool From422>
__global__ void repack(const __grid_constant__ std::array<Component, 3> from,
                       const __grid_constant__ std::array<Component, 3> to, int cells,
                       int largest) {
  const int cell = blockIdx.x * repack_threads + threadIdx.x;
  if (cell >= cells) return;
  const auto move = [&](int c, int x, int y) {
    to[c].set(x, y, min(static_cast<int>(from[c].at(x, y)), largest));
  };
  for (int i = 0; i < 4; ++i) move(0, 2 * cell + i % 2, 2 * blockIdx.y + i / 2);
  for (int c = 1; c < 3; ++c) {
    if constexpr (From422) {
      const float sum = from[c].at(cell, 2 * blockIdx.y) + from[c].at(cell, 2 * blockIdx.y + 1);
      to[c].set(cell, blockIdx.y, (static_cast<int>(sum) + 1) / 2);
    } else {
      move(c, cell, blockIdx.y);
    }
  }
}

}  // namespace

void develop_general(const DevelopJob& job, Stream stream) {
  using namespace general;
  if (is_repack(job.source.spec, job.target.spec, job.look)) {
    const auto [width, height] = job.target.spec.size;
    const bool from_422 = job.source.spec.format->family == Family::yuv422;
    return launch(from_422 ? repack<true> : repack<false>,
                  dim3(divide_up(width / 2, repack_threads), height / 2), repack_threads, stream,
                  components_of(job.source), components_of(job.target), width / 2,
                  job.target.spec.format->samples.largest());
  }
  if (job.uses_best()) return develop_best(job, stream);
  const PixelFormat& from = *job.source.spec.format;
  if (!from.raw()) return write_from(RgbYuvReader(job), job, stream);
  if (from.family == Family::mono) return write_from(MonoReader(job), job, stream);
  if (suits_strips(job)) return write_strips(job, stream);
  const auto [red_x, red_y] = RoiMap(job).cfa;
  red_x == red_y ? write_from(BayerReader<0>(job), job, stream, red_y == 1)
                 : write_from(BayerReader<1>(job), job, stream, red_y == 1);
}

}  // namespace fl::cuda
