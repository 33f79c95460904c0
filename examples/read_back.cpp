// Double buffering: the host works on one frame while the next comes over the bus.

#include <cstdio>
#include <framelane/framelane.hpp>

int main() try {
  using framelane::Memory;
  const Memory memory = framelane::gpu_count() > 0 ? Memory::device : Memory::host;
  const framelane::FrameSpec spec{.size = {640, 480}, .format = "bgr", .memory = memory};
  framelane::Source camera("sim:", {.size = spec.size, .frames = 20});
  framelane::Developer developer;
  const framelane::Pool pictures(spec, 2);
  framelane::Readback readback(spec, 2);

  int in_order = 0;
  const auto use = [&](const framelane::Frame& frame) {
    const auto pixels = frame.read();  // Continuous, and already here.
    in_order += frame.stamp().sequence == in_order && pixels.pitch() == size_t{3} * 640;
  };
  while (const auto raw = camera.read()) {
    const framelane::Frame picture = pictures.acquire();
    developer.develop(*raw, picture);
    readback.submit(picture);
    if (raw->stamp().sequence > 0) use(readback.receive().value());
  }
  readback.finish();
  while (const auto last = readback.receive()) use(*last);
  return in_order == 20 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
