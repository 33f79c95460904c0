// A device frame into a texture, up to glFinish, beside the two plain ways.

#include "headless_gl.hpp"
// The OpenGL headers must come first, with their prototypes.
#include <cuda_gl_interop.h>

#include <framelane/framelane.hpp>

#include "gpu.hpp"

int main() try {
  using namespace bench;
  constexpr int frames = 30;
  constexpr framelane::Size size{reference_size.width, reference_size.height};
  constexpr size_t row = size_t{4} * size.width;
  const HeadlessGl context;
  cudaStream_t stream = new_stream();

  const std::vector<uint8_t> pixels = random_bytes(row * size.height);
  const auto device = device_bytes(pixels.size());
  check(cudaMemcpy(device.get(), pixels.data(), pixels.size(), cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
  const auto frame =
      framelane::Frame::wrap({size, "rgba", framelane::Memory::device}, {{device.get(), row}});
  std::vector<uint8_t> host(pixels.size());

  const std::array names{make_texture(GL_RGBA8, size.width, size.height),
                         make_texture(GL_RGBA8, size.width, size.height),
                         make_texture(GL_RGBA8, size.width, size.height)};
  const auto through_host = [&] {
    check(cudaMemcpy(host.data(), device.get(), host.size(), cudaMemcpyDefault));
    glTextureSubImage2D(names[0], 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE,
                        host.data());
  };
  const auto registering = [&] {
    cudaGraphicsResource_t resource = nullptr;
    cudaArray_t array = nullptr;
    check(cudaGraphicsGLRegisterImage(&resource, names[1], GL_TEXTURE_2D,
                                      cudaGraphicsRegisterFlagsWriteDiscard));
    check(cudaGraphicsMapResources(1, &resource, stream));
    check(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0));
    check(cudaMemcpy2DToArrayAsync(array, 0, 0, device.get(), row, row, size.height,
                                   cudaMemcpyDefault, stream));
    check(cudaGraphicsUnmapResources(1, &resource, stream));
    check(cudaGraphicsUnregisterResource(resource));
  };
  const auto texture =
      framelane::gl::texture(names[2], {size, "rgba", framelane::RowOrder::top_first, 0});
  const auto finished = [](auto step) {
    return wall_time(frames, [step] {
      for (int i = 0; i < frames; ++i) {
        step();
        glFinish();
      }
    });
  };
  const std::vector<double> times =
      medians(9, {finished(through_host), finished(registering),
                  finished([&] { framelane::copy(frame, texture, stream); })});
  for (const GLuint name : names) {
    std::ranges::fill(host, 0);
    glGetTextureImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, static_cast<GLsizei>(host.size()),
                      host.data());
    if (host != pixels) throw std::runtime_error("a texture holds the wrong pixels");
  }

  fmt::print("{}\nRGBA from device memory into a texture, a frame:\n",
             fl::open_gpu(0).description());
  report("through the host", times[0], fmt::format("{:.1f}x ours", times[0] / times[2]));
  report("registering it each time", times[1], fmt::format("{:.2f}x ours", times[1] / times[2]));
  report("framelane::copy", times[2]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
