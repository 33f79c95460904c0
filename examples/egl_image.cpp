// An EGLImage as a frame. This one is made from a texture; a Jetson's come from NvBufSurfaces.

#include <cstdio>
#include <framelane/framelane.hpp>

#include "headless_gl.hpp"

int main() try {
  const HeadlessGl context;
  const GLuint name = make_texture(GL_RGBA8, 640, 480);
  draw_into(name);
  EGLImage image = make_egl_image(name);

  bool right = true;
  {
    const framelane::Frame frame = framelane::gl::egl_image(
        image,
        {.size = {640, 480}, .format = "rgba", .row_order = framelane::RowOrder::bottom_first});
    const framelane::Frame nv12({.size = {640, 480}, .format = "nv12"});
    framelane::Developer developer;
    for (const float level : {0.0F, 1.0F}) {  // Registered once, and used for every picture.
      glClearColor(level, level, level, 1);
      glClear(GL_COLOR_BUFFER_BIT);
      developer.develop(frame, nv12);
      right = right && nv12.read().data()[0] == (level > 0 ? 235 : 16);
    }
  }
  eglDestroyImage(HeadlessGl::display(), image);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
