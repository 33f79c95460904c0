#pragma once

// Only the types of the prototypes are used: nothing links against OpenGL.
#ifndef GL_GLEXT_PROTOTYPES
#define GL_GLEXT_PROTOTYPES
#endif
#include <GL/gl.h>
#include <GL/glext.h>

#include <type_traits>

namespace fl::gl {

/// The OpenGL entry points, as loaded from the host's process. All but the last are in both
/// OpenGL 3.3 and OpenGL ES 3.1.
struct Functions {
  using Loader = void* (*)(const char* name);
  Loader load;

#define FL_GL(name) \
  decltype(&gl##name) name = reinterpret_cast<decltype(&gl##name)>(load("gl" #name))
  FL_GL(BindBuffer);
  FL_GL(BindFramebuffer);
  FL_GL(BindRenderbuffer);
  FL_GL(BindTexture);
  FL_GL(CheckFramebufferStatus);
  FL_GL(CreateShader);
  FL_GL(DeleteFramebuffers);
  FL_GL(DeleteShader);
  FL_GL(DeleteTextures);
  FL_GL(Finish);
  FL_GL(FramebufferRenderbuffer);
  FL_GL(FramebufferTexture2D);
  FL_GL(GenFramebuffers);
  FL_GL(GenTextures);
  FL_GL(GetBufferParameteri64v);
  FL_GL(GetError);
  FL_GL(GetIntegerv);
  FL_GL(GetRenderbufferParameteriv);
  FL_GL(GetShaderSource);
  FL_GL(GetString);
  FL_GL(GetTexLevelParameteriv);
  FL_GL(IsBuffer);
  FL_GL(IsRenderbuffer);
  FL_GL(IsShader);
  FL_GL(IsTexture);
  FL_GL(MapBufferRange);
  FL_GL(PixelStorei);
  FL_GL(ReadPixels);
  FL_GL(ShaderSource);
  FL_GL(TexSubImage2D);
  FL_GL(UnmapBuffer);
  FL_GL(EGLImageTargetTexture2DOES);
#undef FL_GL

  GLint integer(GLenum name) const {
    GLint value = 0;
    GetIntegerv(name, &value);
    return value;
  }
};

/// Sets a binding or a pixel-store value, and puts the host's back at the end of the scope.
template <class Value>
class ScopedState {
 public:
  ScopedState(const Functions& gl, void (*set)(GLenum, Value), GLenum target, GLenum query,
              std::type_identity_t<Value> value)
      : set_(set), target_(target), previous_(static_cast<Value>(gl.integer(query))) {
    set_(target_, value);
  }
  ScopedState(const ScopedState&) = delete;
  ScopedState& operator=(const ScopedState&) = delete;
  ~ScopedState() { set_(target_, previous_); }

 private:
  void (*set_)(GLenum, Value);
  GLenum target_;
  Value previous_;
};

inline ScopedState<GLuint> bind_texture(const Functions& gl, GLuint name) {
  return {gl, gl.BindTexture, GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, name};
}

inline ScopedState<GLuint> bind_buffer(const Functions& gl, GLuint name) {
  return {gl, gl.BindBuffer, GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING, name};
}

}  // namespace fl::gl
