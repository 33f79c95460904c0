#include "develop/cuda/measure.hpp"

#include "develop/meter/metering.hpp"
#include "frame/cuda/launch.cuh"

namespace fl::cuda {
namespace {

/// The first blocks sample a row of the grid each, as one multiprocessor would take long to fetch
/// all the points. The others scan a band each for its peaks.
__global__ void __launch_bounds__(meter_threads)
    sample_and_scan(const __grid_constant__ Metering metering) {
  constexpr int columns = MeterState::grid_columns;
  if (blockIdx.x < MeterState::grid_rows) {
    if (threadIdx.x < columns) metering.sample(blockIdx.x * columns + threadIdx.x);
    return;
  }
  const int band = blockIdx.x - MeterState::grid_rows;
  if (!metering.scans(band)) return;
  __shared__ Peaks peaks;
  on_one_thread([&] { peaks = {}; });
  MeterTeam::each_unrolled<meter_threads>([&](int part) {
    const Peaks own = metering.scan(band, part, meter_threads);
    for (int c = 0; c < 3; ++c) {
      MeterTeam::atomic_max(peaks.highest[c], own.highest[c]);
      MeterTeam::atomic_max(peaks.paired[c], own.paired[c]);
    }
  });
  on_one_thread([&] { metering.store(band, peaks); });
}

__global__ void __launch_bounds__(meter_threads)
    update_ae_and_awb(const __grid_constant__ Metering metering) {
  __shared__ MeterStatistics stats;
  metering.update<false>(stats);
}

}  // namespace

void measure(const MeterJob& job, Stream stream) {
  const Metering metering(job);
  const int bands = job.look.automatic.white ? PeakScan::bands : 0;
  launch(sample_and_scan, MeterState::grid_rows + bands, meter_threads, stream, metering);
  launch(update_ae_and_awb, 1, meter_threads, stream, metering);
}

}  // namespace fl::cuda
