#pragma once

#include <memory>

#include "api/coded.hpp"
#include "api/support.hpp"
#include "headless_gl.hpp"

namespace testing_support {

/// The parameter is the device: GPU 0 shares memory with OpenGL, and the CPU copies.
class GlFixture : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (shared()) NEED_GPU();
    NEED(HeadlessGl::display() != EGL_NO_DISPLAY, "EGL");
    context = std::make_unique<HeadlessGl>();
    if (shared()) NEED(on_nvidia(), "OpenGL on the GPU");
    before_ = framelane::counters();
  }

  void TearDown() override {
    if (IsSkipped() || HasFatalFailure()) return;
    if (context) {
      context->make_current();
      EXPECT_EQ(glGetError(), GLenum{GL_NO_ERROR});
    }
    context.reset();
    framelane::gl::collect();
    framelane::wait_for_releases();
    EXPECT_EQ(framelane::counters().live_registrations, before_.live_registrations);
    EXPECT_EQ(framelane::counters().live_allocations, before_.live_allocations);
  }

  static bool shared() { return GetParam() != framelane::cpu; }
  static bool on_nvidia() {
    return std::string_view(reinterpret_cast<const char*>(glGetString(GL_VENDOR)))
        .starts_with("NVIDIA");
  }
  static framelane::Memory memory() {
    return shared() ? framelane::Memory::device : framelane::Memory::host;
  }

  static framelane::GlOptions options(const char* format, framelane::Size size,
                                      bool flipped = false) {
    using framelane::RowOrder;
    return {size, format, flipped ? RowOrder::bottom_first : RowOrder::top_first, GetParam()};
  }

  static Bytes texture_bytes(GLuint name, GLenum format, GLenum type, size_t count) {
    Bytes bytes(count);
    glBindTexture(GL_TEXTURE_2D, name);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glGetTexImage(GL_TEXTURE_2D, 0, format, type, bytes.data());
    return bytes;
  }

  std::unique_ptr<HeadlessGl> context;

 private:
  fl_counters before_{};
};

}  // namespace testing_support

#define INSTANTIATE_GL_SUITE(suite)                                       \
  INSTANTIATE_TEST_SUITE_P(Gl, suite, testing::Values(framelane::cpu, 0), \
                           [](const auto& test) { return test.param == 0 ? "Shared" : "Copied"; })
