#pragma once

#include <array>
#include <span>
#include <vector>

#include "interop/gl_context.hpp"
#include "interop/gl_frames.hpp"

namespace fl::gl {

/// The format and type that glReadPixels() and glTexSubImage2D() take for one plane.
struct TransferFormat {
  GLenum format;
  GLenum type;
};

/// The OpenGL objects that hold one frame. The constructors check that they match its content.
class Objects : Immovable {
 public:
  Objects(Kind kind, std::span<const uint32_t> names, const Content& content);

  /// A texture of our own that shows an EGLImage.
  Objects(void* egl_image, const Content& content);

  Kind kind() const { return kind_; }
  const std::vector<GLuint>& names() const { return names_; }
  const Content& content() const { return content_; }
  Context& context() { return context_; }

  /// Where the planes lie in a buffer object.
  Layout buffer_layout() const { return Layout::pitched(content_.spec, content_.pitch); }

  Size plane_size(int plane) const;
  TransferFormat transfer_format(int plane) const { return transfer_formats_.at(plane); }

  /// Throws unless the context is current and the objects keep their size and format and allow
  /// `mode`.
  const Functions& require_usable(Mode mode) const;

 private:
  /// A buffer's bytes, or an image's width, height and internal format.
  using Shape = std::array<int64_t, 3>;

  void validate_objects(const Functions& gl);
  std::optional<Shape> shape_of(const Functions& gl, GLuint name) const;
  std::string describe(GLuint name) const;

  Context context_;
  Kind kind_;
  std::vector<GLuint> names_;
  Content content_;
  std::vector<Shape> shapes_;
  std::vector<TransferFormat> transfer_formats_;
};

}  // namespace fl::gl
