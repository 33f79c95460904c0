// The main job: raw frames from a camera SDK's buffer into an MP4 file.

#include <cstdio>
#include <framelane/framelane.hpp>
#include <vector>

int main() try {
  constexpr int width = 640;
  constexpr int height = 480;
  framelane::Recorder recorder(
      "camera.mp4", {.size = {width, height}, .format = "BayerBG8", .fps = 100, .overwrite = true});

  std::vector<uint8_t> image(size_t{width} * height);
  for (int frame = 0; frame < 100; ++frame) {
    // This stands in for the SDK's grab().
    for (size_t i = 0; i < image.size(); ++i) image[i] = static_cast<uint8_t>(i % width + frame);
    recorder.push(image.data(), width, frame * 10'000'000LL);  // The time is in nanoseconds.
  }
  recorder.finish();
  return recorder.stats().frames_out == 100 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
