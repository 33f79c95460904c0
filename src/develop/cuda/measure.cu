#include "develop/cuda/measure.hpp"
#include "develop/meter/metering.hpp"
#include "frame/cuda/launch.cuh"

namespace fl::cuda {
namespace {

constexpr int warps = 16;
constexpr int block_size = warps * warp_size;

struct Block {
  static constexpr bool scans_on_demand = false;

  template <class Work>
  __device__ void each(int count, Work work) const {
#pragma unroll
    for (int first = 0; first < count; first += block_size) {
      if (count % block_size == 0 || first + threadIdx.x < count) work(first + threadIdx.x);
    }
    __syncthreads();
  }

  /// In a fixed order, so that the same frames always give the same result.
  template <class Term>
  __device__ Rgb sum(int count, Term term) const {
    __shared__ Rgb of_warps[warps];
    Rgb total{};
    each(count, [&](int i) {
      const Rgb value = term(i);
      for (int c = 0; c < 3; ++c) total[c] += value[c];
    });
    total = across<warp_size>(total);
    if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = total;
    __syncthreads();
    return across<warps>(of_warps[threadIdx.x % warps]);
  }

  template <class Work>
  __device__ void once(Work work) const {
    each(1, [&](int) { work(); });
  }

  /// Adds to each bin all those before it.
  __device__ void accumulate(Histogram::Bins& bins) const {
    constexpr int share = Histogram::size / warp_size;
    each(warp_size, [&](int lane) {
      int* const own = &bins[lane * share];
      int sums[share];
      for (int i = 0, sum = 0; i < share; ++i) sums[i] = sum += own[i];
      int so_far = sums[share - 1];
      for (int distance = 1; distance < warp_size; distance *= 2) {
        const int before = __shfl_up_sync(whole_warp, so_far, distance);
        if (lane >= distance) so_far += before;
      }
      for (int i = 0; i < share; ++i) own[i] = so_far - sums[share - 1] + sums[i];
    });
  }

  __device__ void increment(int& counter) const {
    atomicAdd(&counter, 1);
  }

  /// For a whole warp at once. Floats that are not negative are in the order of their bits.
  __device__ void raise(float& peak, float value) const {
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      value = fmaxf(value, __shfl_xor_sync(whole_warp, value, distance));
    }
    if (threadIdx.x % warp_size == 0)
      atomicMax(reinterpret_cast<int*>(&peak), __float_as_int(value));
  }

 private:
  template <int Lanes>
  static __device__ Rgb across(Rgb values) {
    for (int distance = Lanes / 2; distance > 0; distance /= 2) {
      for (float& value : values) value += __shfl_xor_sync(whole_warp, value, distance);
    }
    return values;
  }
};

static_assert(PeakScan::bands % warp_size == 0, "Block::raise() needs whole warps");

/// The first blocks sample a row of points each, as one multiprocessor would take long to fetch
/// them all. The others scan a band each.
__global__ void __launch_bounds__(block_size)
    sample_and_scan(const __grid_constant__ Metering metering) {
  if (blockIdx.x < MeterState::rows) {
    if (threadIdx.x < MeterState::columns)
      metering.sample(blockIdx.x * MeterState::columns + threadIdx.x);
    return;
  }
  const int band = blockIdx.x - MeterState::rows;
  if (!metering.scans(band)) return;
  __shared__ Peaks peaks;
  const Block block;
  block.once([&] { peaks = {}; });
  block.each(block_size, [&](int share) {
    const Peaks own = metering.scan(band, share, block_size);
    for (int c = 0; c < 3; ++c) {
      block.raise(peaks.highest[c], own.highest[c]);
      block.raise(peaks.paired[c], own.paired[c]);
    }
  });
  block.once([&] { metering.store(band, peaks); });
}

__global__ void __launch_bounds__(block_size)
    settle_meter(const __grid_constant__ Metering metering) {
  __shared__ Metering::Workspace workspace;
  metering.settle(Block(), workspace);
}

}  // namespace

void measure(const MeterJob& job, Stream stream) {
  const Metering metering(job);
  const int bands = job.look.automatic.white ? PeakScan::bands : 0;
  launch(sample_and_scan, MeterState::rows + bands, block_size, stream, metering);
  launch(settle_meter, 1, block_size, stream, metering);
}

}  // namespace fl::cuda
