#include "interop/copied_gl_storage.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "frame/copy.hpp"

namespace fl::gl {
namespace {

/// Sets the pixel-store state for unpadded rows in host memory, and restores the host's afterwards.
class TightPixelStore {
 public:
  TightPixelStore(const Functions& gl, bool pack)
      : buffer_(gl, gl.BindBuffer, pack ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER,
                pack ? GL_PIXEL_PACK_BUFFER_BINDING : GL_PIXEL_UNPACK_BUFFER_BINDING, 0),
        alignment_(set(gl, pack ? GL_PACK_ALIGNMENT : GL_UNPACK_ALIGNMENT, 1)),
        row_length_(set(gl, pack ? GL_PACK_ROW_LENGTH : GL_UNPACK_ROW_LENGTH, 0)),
        skip_rows_(set(gl, pack ? GL_PACK_SKIP_ROWS : GL_UNPACK_SKIP_ROWS, 0)),
        skip_pixels_(set(gl, pack ? GL_PACK_SKIP_PIXELS : GL_UNPACK_SKIP_PIXELS, 0)) {}

 private:
  static ScopedState<GLint> set(const Functions& gl, GLenum name, GLint value) {
    return {gl, gl.PixelStorei, name, name, value};
  }

  ScopedState<GLuint> buffer_;
  ScopedState<GLint> alignment_;
  ScopedState<GLint> row_length_;
  ScopedState<GLint> skip_rows_;
  ScopedState<GLint> skip_pixels_;
};

class CopiedStorage final : public Storage {
 public:
  CopiedStorage(std::unique_ptr<Objects> objects, Place place)
      : Storage(place),
        objects_(std::move(objects)),
        memory_(allocate_storage(Layout::continuous(objects_->content().spec), place)),
        copy_{objects_->content().spec, memory_->map({})} {}

  Planes map(const Use& use) override {
    const Functions& gl = objects_->require_usable(use.mode);
    if (use.mode != Mode::write) {
      objects_->kind() == Kind::buffer ? copy_buffer(gl, GL_MAP_READ_BIT) : read_images(gl);
      flip_if_needed();
    }
    return copy_.planes;
  }

  void unmap(const Use& use) override {
    if (!use.stream.is_host()) wait_for(use.stream);  // The host uses the copy next.
    if (use.mode == Mode::read) return;
    const Functions& gl = objects_->require_usable(use.mode);
    flip_if_needed();
    objects_->kind() == Kind::buffer ? copy_buffer(gl, GL_MAP_WRITE_BIT) : write_images(gl);
  }

 private:
  void flip_if_needed() const {
    for (int i = 0; i < copy_.spec.format->planes && objects_->content().bottom_first; ++i) {
      const Plane plane = copy_.planes[i];
      const auto [row_bytes, rows] = copy_.spec.extent(i);
      for (int y = 0; y < rows / 2; ++y) {
        std::swap_ranges(plane.row(y), plane.row(y) + row_bytes, plane.row(rows - 1 - y));
      }
    }
  }

  void copy_buffer(const Functions& gl, GLbitfield direction) const {
    const Layout layout = objects_->buffer_layout();
    const auto bound = bind_buffer(gl, objects_->names()[0]);
    void* const data = gl.MapBufferRange(GL_COPY_READ_BUFFER, 0,
                                         static_cast<GLsizeiptr>(layout.bytes()), direction);
    if (!data) {
      gl.GetError();  // Clears the error that we caused, so that the host does not see it.
      fail(Fault::gl,
           "OpenGL cannot map buffer {}: it is mapped already, or its storage lacks "
           "GL_MAP_READ_BIT or GL_MAP_WRITE_BIT",
           objects_->names()[0]);
    }
    const Image buffer{copy_.spec, layout.planes_at(static_cast<uint8_t*>(data))};
    direction == GL_MAP_READ_BIT ? copy_image(buffer, copy_) : copy_image(copy_, buffer);
    gl.UnmapBuffer(GL_COPY_READ_BUFFER);
  }

  /// The framebuffer is made each time, because contexts do not share framebuffers.
  void read_images(const Functions& gl) const {
    const TightPixelStore plain(gl, true);
    GLuint framebuffer = 0;
    gl.GenFramebuffers(1, &framebuffer);
    const ScopedState bound(gl, gl.BindFramebuffer, GL_READ_FRAMEBUFFER,
                            GL_READ_FRAMEBUFFER_BINDING, framebuffer);
    bool complete = true;
    for (int i = 0; i < copy_.spec.format->planes && complete; ++i) {
      const GLuint name = objects_->names()[i];
      if (objects_->kind() == Kind::texture) {
        gl.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name, 0);
      } else {
        gl.FramebufferRenderbuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                                   name);
      }
      complete = gl.CheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
      const auto [width, height] = objects_->plane_size(i);
      const auto [format, type] = objects_->transfer_format(i);
      if (complete) gl.ReadPixels(0, 0, width, height, format, type, copy_.planes[i].data);
    }
    gl.DeleteFramebuffers(1, &framebuffer);
    if (!complete) fail(Fault::gl, "this OpenGL cannot read {} back", copy_.spec.format->name);
  }

  void write_images(const Functions& gl) const {
    const TightPixelStore plain(gl, false);
    for (int i = 0; i < copy_.spec.format->planes; ++i) {
      const auto bound = bind_texture(gl, objects_->names()[i]);
      const auto [width, height] = objects_->plane_size(i);
      const auto [format, type] = objects_->transfer_format(i);
      gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, format, type, copy_.planes[i].data);
    }
  }

  std::unique_ptr<Objects> objects_;
  std::unique_ptr<Storage> memory_;
  Image copy_;
};

}  // namespace

std::unique_ptr<Storage> copied_storage(std::unique_ptr<Objects> objects, Place place) {
  return std::make_unique<CopiedStorage>(std::move(objects), place);
}

}  // namespace fl::gl
