// What handing a frame over costs: a read-back ring beside a bare copy, and an access beside the
// two CUDA calls that order streams by hand.

#include <cstring>
#include <framelane/framelane.hpp>

#include "gpu.hpp"

namespace bench {
namespace {

using framelane::Memory;

void read_back(const framelane::FrameSpec& spec, size_t bytes) {
  constexpr int frames = 300;
  std::vector<uint8_t> pixels = random_bytes(bytes);
  const framelane::Frame frame(spec);
  framelane::copy(framelane::Frame::wrap({spec.size, spec.format}, {{pixels.data(), 0}}), frame);
  const auto device = device_bytes(bytes);
  const auto pinned = pinned_bytes(bytes);
  cudaStream_t stream = new_stream();
  framelane::Readback ring(spec, 2);

  const auto bare = [&] {
    for (int i = 0; i < frames; ++i)
      check(cudaMemcpyAsync(pinned.get(), device.get(), bytes, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
  };
  const auto ours = [&] {
    ring.submit(frame);
    for (int i = 1; i <= frames; ++i) {
      if (i < frames) ring.submit(frame);
      ring.receive().value().read().end();
    }
  };
  const std::vector<double> times = medians(9, {wall_time(frames, bare), wall_time(frames, ours)});
  ring.submit(frame);
  if (std::memcmp(ring.receive().value().read().data(), pixels.data(), bytes) != 0) {
    throw std::runtime_error("the frame came back changed");
  }
  fmt::print("Reading back {}x{} {}, rows aligned to {}, a frame:\n", spec.size.width,
             spec.size.height, spec.format, spec.row_alignment);
  report("bare pinned copies, back to back", times[0]);
  report("a ring of two, each frame received", times[1],
         fmt::format("{:.0f}% of the rate", 100 * times[0] / times[1]));
}

/// Each access is on another stream than the one before, so each needs a wait and a record.
void access() {
  constexpr int count = 1000;
  const std::array streams{new_stream(), new_stream()};
  const framelane::Frame frame({{64, 64}, "rgba", Memory::device});
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto repeated = [](auto step) {
    return [step] {
      check(cudaDeviceSynchronize());
      return wall_time(count, [&] {
        for (int i = 0; i < count; ++i) step(i);
      })();
    };
  };
  const std::vector<double> times =
      medians(21, {repeated([&](int i) {
                     check(cudaStreamWaitEvent(streams[i % 2], event));
                     check(cudaEventRecord(event, streams[i % 2]));
                   }),
                   repeated([&](int i) { frame.write(streams[i % 2]).end(); })});
  fmt::print("Host time to pass a frame from one stream to another:\n");
  report("cudaStreamWaitEvent and cudaEventRecord", times[0]);
  report("an access, begun and ended", times[1]);
}

}  // namespace
}  // namespace bench

int main() try {
  constexpr size_t area = size_t{2064} * 1544;
  fmt::print("{}\n", fl::open_gpu(0).description());
  bench::read_back({{2064, 1544}, "nv12", framelane::Memory::device}, area * 3 / 2);
  bench::read_back({{2064, 1544}, "bgr", framelane::Memory::device, 0, 512}, area * 3);
  bench::access();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
