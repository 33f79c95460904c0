// An OpenGL context without a window, for the examples, tests and benchmarks. A real program has
// its own, from GLFW, Qt or the like.
#pragma once

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>

#include <array>
#include <stdexcept>

class HeadlessGl {
 public:
  /// The new context is current.
  explicit HeadlessGl(const HeadlessGl* shared = nullptr, EGLenum api = EGL_OPENGL_API)
      : api_(api) {
    constexpr std::array<EGLint, 5> version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION,
                                            2, EGL_NONE};
    eglBindAPI(api_);
    context_ = eglCreateContext(display(), EGL_NO_CONFIG_KHR,
                                shared ? shared->context_ : EGL_NO_CONTEXT, version.data());
    if (context_ == EGL_NO_CONTEXT) throw std::runtime_error("EGL gives no OpenGL context");
    make_current();
  }
  HeadlessGl(const HeadlessGl&) = delete;
  HeadlessGl& operator=(const HeadlessGl&) = delete;
  ~HeadlessGl() {
    if (eglGetCurrentContext() == context_) make_none_current();
    eglDestroyContext(display(), context_);
  }

  void make_current() const {
    eglBindAPI(api_);
    eglMakeCurrent(display(), EGL_NO_SURFACE, EGL_NO_SURFACE, context_);
  }

  static void make_none_current() {
    eglMakeCurrent(display(), EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  }

  /// That of the first device that works: a GPU's, or else Mesa's software renderer.
  static EGLDisplay display() {
    static const EGLDisplay found = [] {
      const auto list =
          reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
      std::array<EGLDeviceEXT, 16> devices{};
      EGLint count = 0;
      if (list) list(devices.size(), devices.data(), &count);
      for (int i = 0; i < count; ++i) {
        EGLDisplay candidate = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
        if (eglInitialize(candidate, nullptr, nullptr)) return candidate;
      }
      return EGL_NO_DISPLAY;
    }();
    return found;
  }

 private:
  EGLenum api_;
  EGLContext context_ = EGL_NO_CONTEXT;
};

/// It is left bound.
inline GLuint make_texture(GLenum internal_format, int width, int height) {
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexStorage2D(GL_TEXTURE_2D, 1, internal_format, width, height);
  return texture;
}

/// It is left bound to GL_ARRAY_BUFFER.
inline GLuint make_buffer(size_t bytes, const void* content = nullptr) {
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(bytes), content, GL_DYNAMIC_DRAW);
  return buffer;
}

/// Binds a new framebuffer that draws into the texture.
inline void draw_into(GLuint texture) {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
}

inline EGLImage make_egl_image(GLuint texture) {
  return eglCreateImage(HeadlessGl::display(), eglGetCurrentContext(), EGL_GL_TEXTURE_2D,
                        reinterpret_cast<EGLClientBuffer>(uintptr_t{texture}), nullptr);
}
