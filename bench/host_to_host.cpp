// Pinned raw frames to pinned NV12 through the public interface, beside the two bare copies.

#include <cstring>
#include <framelane/framelane.hpp>

#include "gpu.hpp"

int main() try {
  using namespace bench;
  using framelane::Memory;
  constexpr int frames = 600;
  constexpr int buffers = 6;
  const framelane::Size size{reference_size.width, reference_size.height};
  const size_t area = static_cast<size_t>(size.width) * size.height;
  const std::array streams{new_stream(), new_stream(), new_stream()};

  std::vector<uint8_t> mosaic = random_bytes(area);
  std::vector<framelane::Frame> raw;
  std::vector<framelane::Frame> nv12;
  std::vector<std::pair<uint8_t*, uint8_t*>> addresses;  // The bare copies use the same memory.
  for (int i = 0; i < buffers; ++i) {
    raw.emplace_back(framelane::FrameSpec{size, "bggr8", Memory::pinned});
    nv12.emplace_back(framelane::FrameSpec{size, "nv12", Memory::pinned});
    addresses.emplace_back(raw[i].write().data(), nv12[i].write().data());
    std::memcpy(raw[i].write().data(), mosaic.data(), area);
  }
  const auto device = device_bytes(area * 5 / 2);

  const auto bare = [&] {
    for (int i = 0; i < frames; ++i) {
      const auto [in, out] = addresses[i % buffers];
      check(cudaMemcpyAsync(device.get(), in, area, cudaMemcpyDefault, streams[0]));
      check(cudaMemcpyAsync(out, device.get() + area, area * 3 / 2, cudaMemcpyDefault, streams[1]));
    }
    check(cudaDeviceSynchronize());
  };
  framelane::Developer developer({}, 0);
  const auto overlapped = [&] {
    for (int i = 0; i < frames; ++i) {
      nv12[i % buffers].read().end();  // As a consumer would, before the frame is used again.
      developer.develop(raw[i % buffers], nv12[i % buffers], streams[i % streams.size()]);
    }
    check(cudaDeviceSynchronize());
  };
  const auto blocking = [&] {
    for (int i = 0; i < frames; ++i) developer.develop(raw[i % buffers], nv12[i % buffers]);
  };
  const std::vector<double> times = medians(
      9, {wall_time(frames, bare), wall_time(frames, blocking), wall_time(frames, overlapped)});
  verify({packed("bggr8", reference_size, mosaic.data()),
          packed("nv12", reference_size, nv12.back().modify().data())});

  fmt::print("{}\nHost to host from pinned memory, a frame:\n", fl::open_gpu(0).description());
  report("a bare upload and download at once", times[0]);
  report("malvar to NV12, one frame at a time", times[1]);
  report("malvar to NV12, overlapped", times[2],
         fmt::format("{:.2f}x the copies", times[2] / times[0]));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
