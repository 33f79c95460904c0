// A camera SDK's own buffers, page-locked once and recorded without a copy on the host.

#include <atomic>
#include <cstdio>
#include <framelane/framelane.hpp>
#include <optional>
#include <vector>

int main() try {
  constexpr framelane::Size size{640, 480};
  constexpr size_t frame_bytes = size_t{640} * 480;
  constexpr int buffers = 8;
  std::vector<uint8_t> sdk_memory(buffers * frame_bytes, 90);
  std::atomic<int> requeued = 0;

  framelane::FrameSpec spec{.size = size, .format = "BayerRG8"};
  std::optional<framelane::Pin> pin;
  if (framelane::gpu_count() > 0) {
    pin.emplace(sdk_memory.data(), sdk_memory.size());
    spec.memory = framelane::Memory::pinned;
  }

  framelane::Recorder recorder("sdk.y4m", spec, {.fps = 100, .overwrite = true});
  for (int i = 0; i < buffers; ++i) {
    // The callback is where the buffer goes back to the SDK: the GPU has finished with it by then.
    recorder.push(
        framelane::Frame::wrap(spec, {{&sdk_memory[i * frame_bytes], 640}}, [&] { ++requeued; }));
  }
  recorder.finish();
  return requeued == buffers ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
