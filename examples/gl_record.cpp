// What OpenGL draws, into a video and into host memory.

#include <cstdio>
#include <framelane/framelane.hpp>

#include "headless_gl.hpp"

int main() try {
  const HeadlessGl context;
  const GLuint name = make_texture(GL_RGBA8, 640, 480);
  draw_into(name);
  const framelane::Frame drawn = framelane::gl::texture(
      name, {.size = {640, 480}, .format = "rgba", .row_order = framelane::RowOrder::bottom_first});

  framelane::Recorder recorder("drawn.y4m", drawn.spec(), {.fps = 60, .overwrite = true});
  for (int i = 0; i <= 10; ++i) {
    glClearColor(static_cast<float>(i) / 10, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    recorder.push(drawn);  // No glFinish before, and the next frame can be drawn at once.
  }
  recorder.finish();

  const auto screenshot = drawn.continuous(framelane::Memory::host).read();
  return screenshot.data()[0] == 255 && recorder.stats().frames_out == 11 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
