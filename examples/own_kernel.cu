// Your kernel, on your stream, between two of framelane's steps; and an array that comes out of it.

#include <cstdio>
#include <framelane/framelane.hpp>

__global__ void invert_and_count(uint8_t* rgb, size_t pitch, int row_bytes, int* histogram) {
  for (int x = threadIdx.x; x < row_bytes; x += blockDim.x) {
    uint8_t& sample = rgb[blockIdx.x * pitch + x];
    sample = 255 - sample;
    atomicAdd(&histogram[sample], 1);
  }
}

int main() try {
  using framelane::Memory;
  if (framelane::gpu_count() == 0) {
    std::puts("needs a GPU");
    return 77;
  }
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

  framelane::Source camera("sim:", {.size = {640, 480}});
  const framelane::Frame rgb({.size = {640, 480}, .format = "rgb", .memory = Memory::device});
  const framelane::Frame histogram({.size = {256, 1}, .format = "i32", .memory = Memory::device});
  framelane::Recorder recorder("negative.y4m", rgb.spec(), {.overwrite = true});
  framelane::Developer developer;

  for (int i = 0; i < 10; ++i) {
    developer.develop(camera.read().value(), rgb, stream);
    {
      const auto pixels = rgb.modify(stream);
      const auto counts = histogram.write(stream);
      cudaMemsetAsync(counts.data(), 0, 256 * sizeof(int), stream);
      invert_and_count<<<480, 256, 0, stream>>>(pixels.data(), pixels.pitch(), 3 * 640,
                                                counts.as<int>());
    }
    recorder.push(rgb);  // It works on its own streams, behind the kernel.
  }
  recorder.finish();

  const auto counts = histogram.continuous(Memory::host).read();
  cudaStreamDestroy(stream);
  int total = 0;
  for (int level = 0; level < 256; ++level) total += counts.as<int>()[level];
  return total == 3 * 640 * 480 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
