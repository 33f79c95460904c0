// The develop kernel beside NPP's two, on frames that are already in device memory.

#include <nppi_color_conversion.h>

#include "develop/cuda/develop.hpp"
#include "floor_kernel.hpp"
#include "gpu.hpp"

namespace bench {
namespace {

NppStreamContext npp_context(cudaStream_t stream) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.hStream = stream;
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  check(cudaStreamGetFlags(stream, &context.nStreamFlags));
  return context;
}

void npp_chain(const uint8_t* raw, uint8_t* rgb, const fl::Image& i420,
               const NppStreamContext& context) {
  const auto [width, height] = i420.spec.size;
  std::array planes{i420.planes[0].data, i420.planes[1].data, i420.planes[2].data};
  std::array steps{width, width / 2, width / 2};
  if (nppiCFAToRGB_8u_C1C3R_Ctx(raw, width, {width, height}, {0, 0, width, height}, rgb, 3 * width,
                                NPPI_BAYER_BGGR, NPPI_INTER_UNDEFINED, context) < 0 ||
      nppiRGBToYUV420_8u_C3P3R_Ctx(rgb, 3 * width, planes.data(), steps.data(), {width, height},
                                   context) < 0) {
    throw std::runtime_error("NPP failed");
  }
}

/// Each launch has its own input and output, so neither comes from the cache. NPP's RGB frame is
/// reused, as it would be in a real program.
void compare(fl::Size size, int sets) {
  const size_t area = static_cast<size_t>(size.width) * size.height;
  std::vector<uint8_t> mosaic = random_bytes(area);
  std::vector<std::shared_ptr<uint8_t>> raw;
  std::vector<std::shared_ptr<uint8_t>> out;
  for (int i = 0; i < sets; ++i) {
    raw.push_back(device_bytes(area));
    out.push_back(device_bytes(4 * area));
    check(cudaMemcpy(raw[i].get(), mosaic.data(), area, cudaMemcpyDefault));
  }
  const auto rgb = device_bytes(3 * area);
  check(cudaDeviceSynchronize());

  cudaStream_t stream = new_stream();
  const NppStreamContext context = npp_context(stream);
  const auto ours = [&](fl::Demosaic method, const char* format) {
    auto contender = graph_time(stream, sets, [&](int i) {
      fl::cuda::develop(
          {packed("bggr8", size, raw[i].get()), packed(format, size, out[i].get()), method},
          {&fl::open_gpu(0), stream});
    });
    if (size == reference_size) {
      contender();
      std::vector<uint8_t> result(4 * area);
      check(cudaMemcpy(result.data(), out.back().get(), result.size(), cudaMemcpyDefault));
      verify({packed("bggr8", size, mosaic.data()), packed(format, size, result.data()), method});
    }
    return contender;
  };
  const auto npp = [&](int i) {
    npp_chain(raw[i].get(), rgb.get(), packed("i420", size, out[i].get()), context);
  };
  const auto floor = [&](int i) { queue_floor_kernel(raw[i].get(), out[i].get(), area, stream); };
  const std::vector<double> times =
      medians(51, {graph_time(stream, sets, npp), graph_time(stream, sets, floor),
                   ours(fl::Demosaic::malvar, "nv12"), ours(fl::Demosaic::bilinear, "nv12"),
                   ours(fl::Demosaic::malvar, "rgb"), ours(fl::Demosaic::malvar, "rgba")});

  fmt::print("{}x{} in device memory, a frame:\n", size.width, size.height);
  report("NPP: CFAToRGB, then RGBToYUV420", times[0]);
  report("the floor: 1 byte in and 1.5 out a pixel", times[1]);
  report("malvar to NV12", times[2],
         fmt::format("{}; {:.2f}x the floor", speed_up(times[0], times[2]), times[2] / times[1]));
  report("bilinear to NV12", times[3], speed_up(times[0], times[3]));
  report("malvar to RGB", times[4]);
  report("malvar to RGBA", times[5]);
}

}  // namespace
}  // namespace bench

int main() try {
  fmt::print("{}\n", fl::open_gpu(0).description());
  bench::compare(bench::reference_size, 128);
  bench::compare({3840, 2160}, 64);
  bench::compare({9344, 7000}, 8);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
