// Camera frames into a texture.

#include <cstdio>
#include <framelane/framelane.hpp>
#include <vector>

#include "headless_gl.hpp"

int main() try {
  const HeadlessGl context;
  const GLuint name = make_texture(GL_RGBA8, 640, 480);
  const framelane::Frame texture = framelane::gl::texture(
      name, {.size = {640, 480}, .format = "rgba", .row_order = framelane::RowOrder::top_first});

  framelane::Source camera("sim:", {.size = {640, 480}, .frames = 5});
  framelane::Developer developer;
  while (const auto raw = camera.read()) {
    developer.develop(*raw, texture);
    // Draw with the texture here.
  }

  std::vector<uint8_t> rgba(size_t{4} * 640 * 480);
  glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, rgba.data());
  const uint8_t* const sky = &rgba[size_t{4} * 600];
  return sky[2] > sky[1] && sky[1] > sky[0] ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
