// A device frame into a texture, up to glFinish, beside the plain ways.

#include "headless_gl.hpp"
// The OpenGL headers must come first, with their prototypes.
#include <cuda_gl_interop.h>

#include <framelane/framelane.hpp>

#include "gpu.hpp"

namespace bench {
namespace {

constexpr framelane::Size size{reference_size.width, reference_size.height};
constexpr size_t row = size_t{4} * size.width;

struct Way {
  const char* name;
  std::function<void()> fill;
  GLuint texture;
};

cudaGraphicsResource_t register_texture(GLuint name) {
  cudaGraphicsResource_t resource = nullptr;
  check(cudaGraphicsGLRegisterImage(&resource, name, GL_TEXTURE_2D,
                                    cudaGraphicsRegisterFlagsWriteDiscard));
  return resource;
}

void copy_by_hand(const uint8_t* device, cudaGraphicsResource_t resource, cudaStream_t stream) {
  cudaArray_t array = nullptr;
  check(cudaGraphicsMapResources(1, &resource, stream));
  check(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0));
  check(cudaMemcpy2DToArrayAsync(array, 0, 0, device, row, row, size.height, cudaMemcpyDefault,
                                 stream));
  check(cudaGraphicsUnmapResources(1, &resource, stream));
}

GLuint new_texture() {
  return make_texture(GL_RGBA8, size.width, size.height);
}

/// With `drawn`, OpenGL also uses the texture each time, which makes the GPU change contexts.
void compare(const std::vector<Way>& ways, bool drawn) {
  constexpr int frames = 30;
  std::array<GLuint, 2> framebuffers{};
  glCreateFramebuffers(2, framebuffers.data());
  glNamedFramebufferTexture(framebuffers[1], GL_COLOR_ATTACHMENT0, new_texture(), 0);
  std::vector<std::function<double()>> contenders;
  contenders.reserve(ways.size());
  for (const Way& way : ways) {
    contenders.push_back(wall_time(frames, [&] {
      if (drawn) glNamedFramebufferTexture(framebuffers[0], GL_COLOR_ATTACHMENT0, way.texture, 0);
      for (int i = 0; i < frames; ++i) {
        way.fill();
        if (drawn) {
          glBlitNamedFramebuffer(framebuffers[0], framebuffers[1], 0, 0, size.width, size.height, 0,
                                 0, 1032, 772, GL_COLOR_BUFFER_BIT, GL_LINEAR);
        }
        glFinish();
      }
    }));
  }
  const std::vector<double> times = medians(9, contenders);
  fmt::print("RGBA from device memory into a texture{}, a frame:\n", drawn ? ", and drawn" : "");
  for (size_t i = 0; i < ways.size(); ++i) {
    report(ways[i].name, times[i],
           i < 2 ? ""
                 : fmt::format("{:.1f}x and {:.2f}x as fast as those", times[0] / times[i],
                               times[1] / times[i]));
  }
}

}  // namespace
}  // namespace bench

int main() try {
  using namespace bench;
  const HeadlessGl context;
  cudaStream_t stream = new_stream();
  const std::vector<uint8_t> pixels = random_bytes(row * size.height);
  std::vector<uint8_t> host(pixels.size());
  const auto device = device_bytes(pixels.size());
  check(cudaMemcpy(device.get(), pixels.data(), pixels.size(), cudaMemcpyDefault));
  check(cudaDeviceSynchronize());

  const std::array names{new_texture(), new_texture(), new_texture(), new_texture(), new_texture()};
  const framelane::GlOptions options{size, "rgba", framelane::RowOrder::top_first, 0};
  const auto frame =
      framelane::Frame::wrap({size, "rgba", framelane::Memory::device}, {{device.get(), row}});
  cudaGraphicsResource_t registered = register_texture(names[2]);
  const auto texture = framelane::gl::texture(names[3], options);
  const auto image = framelane::gl::egl_image(make_egl_image(names[4]), options);

  const auto through_host = [&] {
    check(cudaMemcpy(host.data(), device.get(), host.size(), cudaMemcpyDefault));
    glTextureSubImage2D(names[0], 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE,
                        host.data());
  };
  const auto registering = [&] {
    cudaGraphicsResource_t resource = register_texture(names[1]);
    copy_by_hand(device.get(), resource, stream);
    check(cudaGraphicsUnregisterResource(resource));
  };
  const std::vector<Way> ways{
      {"through the host", through_host, names[0]},
      {"registering it each time", registering, names[1]},
      {"registered once, by hand", [&] { copy_by_hand(device.get(), registered, stream); },
       names[2]},
      {"framelane, as a texture", [&] { framelane::copy(frame, texture, stream); }, names[3]},
      {"framelane, as its EGLImage", [&] { framelane::copy(frame, image, stream); }, names[4]}};
  fmt::print("{}\n", fl::open_gpu(0).description());
  compare(ways, false);
  compare(ways, true);

  for (const Way& way : ways) {
    std::ranges::fill(host, 0);
    draw_into(way.texture);
    glReadPixels(0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, host.data());
    if (host != pixels) throw std::runtime_error(std::string("wrong pixels: ") + way.name);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
