#include "interop/gl_objects.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace fl::gl {
namespace {

/// The internal formats of one sample type that CUDA can share, with one, two and four channels.
struct FormatRow {
  const char* suffix;
  std::array<GLenum, 3> internal;
  SampleKind kind;
  int bytes;
  GLenum type;
  bool integer;
};

using enum SampleKind;
constexpr std::array<FormatRow, 11> format_rows{{
    {"8", {GL_R8, GL_RG8, GL_RGBA8}, unsigned_integer, 1, GL_UNSIGNED_BYTE, false},
    {"", {GL_RED, GL_RG, GL_RGBA}, unsigned_integer, 1, GL_UNSIGNED_BYTE, false},
    {"16", {GL_R16, GL_RG16, GL_RGBA16}, unsigned_integer, 2, GL_UNSIGNED_SHORT, false},
    {"16F", {GL_R16F, GL_RG16F, GL_RGBA16F}, floating, 2, GL_HALF_FLOAT, false},
    {"32F", {GL_R32F, GL_RG32F, GL_RGBA32F}, floating, 4, GL_FLOAT, false},
    {"8UI", {GL_R8UI, GL_RG8UI, GL_RGBA8UI}, unsigned_integer, 1, GL_UNSIGNED_BYTE, true},
    {"16UI", {GL_R16UI, GL_RG16UI, GL_RGBA16UI}, unsigned_integer, 2, GL_UNSIGNED_SHORT, true},
    {"32UI", {GL_R32UI, GL_RG32UI, GL_RGBA32UI}, unsigned_integer, 4, GL_UNSIGNED_INT, true},
    {"8I", {GL_R8I, GL_RG8I, GL_RGBA8I}, signed_integer, 1, GL_BYTE, true},
    {"16I", {GL_R16I, GL_RG16I, GL_RGBA16I}, signed_integer, 2, GL_SHORT, true},
    {"32I", {GL_R32I, GL_RG32I, GL_RGBA32I}, signed_integer, 4, GL_INT, true},
}};

/// Throws unless the internal format holds that plane of `format` as it is.
TransferFormat match_format(const std::string& object, GLenum internal, const PixelFormat& format,
                            int plane) {
  constexpr std::array names{"R", "RG", "RGBA"};
  constexpr std::array<GLenum, 3> plain{GL_RED, GL_RG, GL_RGBA};
  constexpr std::array<GLenum, 3> integer{GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER};
  const int channels = plane == 0 ? format.channels : format.planes == 2 ? 2 : 1;
  const size_t column = channels / 2;

  std::vector<std::string> suitable;
  for (const FormatRow& row : format_rows) {
    if (row.kind != format.sample_kind || row.bytes != format.sample_bytes()) continue;
    if (channels == 3 || format.blue_first) break;
    if (row.internal[column] == internal)
      return {(row.integer ? integer : plain)[column], row.type};
    if (*row.suffix) suitable.push_back(fmt::format("GL_{}{}", names[column], row.suffix));
  }
  if (suitable.empty()) {
    fail(Fault::argument,
         "no texture or renderbuffer holds {}; use rgba, another format of one, two or four "
         "channels, or a buffer",
         format.name);
  }
  fail(Fault::argument, "{} has the internal format {:#x}, and {} needs {}", object, internal,
       format.name, list_alternatives(suitable));
}

}  // namespace

Objects::Objects(Kind kind, std::span<const uint32_t> names, const Content& content)
    : kind_(kind), names_(names.begin(), names.end()), content_(content) {
  validate_objects(context_.require_current());
}

Objects::Objects(void* egl_image, const Content& content)
    : kind_(Kind::texture), names_(1), content_(content) {
  const Functions& gl = context_.require_current();
  gl.GenTextures(1, names_.data());
  context_.at_end([name = names_[0]](const Functions* current) {
    if (current) current->DeleteTextures(1, &name);
  });
  const auto bound = bind_texture(gl, names_[0]);
  if (gl.EGLImageTargetTexture2DOES) gl.EGLImageTargetTexture2DOES(GL_TEXTURE_2D, egl_image);
  if (shape_of(gl, names_[0]).value_or(Shape{})[0] == 0) {
    gl.GetError();  // Clears the error that we caused, so that the host does not see it.
    fail(Fault::gl, "{} cannot show this EGLImage as a 2D texture", context_.renderer());
  }
  validate_objects(gl);
}

void Objects::validate_objects(const Functions& gl) {
  const ImageSpec& spec = content_.spec;
  validate(spec);
  const int wanted = kind_ == Kind::buffer ? 1 : spec.format->planes;
  if (std::ssize(names_) != wanted) {
    fail(Fault::argument, "{} needs {}, not {}", spec.format->name,
         count_of(wanted, "OpenGL object"), names_.size());
  }
  for (int i = 0; i < wanted; ++i) {
    const std::string object = describe(names_[i]);
    const std::optional<Shape> shape = shape_of(gl, names_[i]);
    if (!shape) fail(Fault::gl, "the current OpenGL context has no {}", object);
    shapes_.push_back(*shape);

    const auto [width, height, internal] = *shape;
    if (kind_ == Kind::buffer) {
      if (const size_t bytes = buffer_layout().bytes(); static_cast<size_t>(width) < bytes) {
        fail(Fault::argument, "{} has {} bytes, and {} needs {}", object, width, fl::describe(spec),
             bytes);
      }
    } else if (const Size size = plane_size(i); width != size.width || height != size.height) {
      fail(Fault::argument, "{} is {}x{}, and {} needs {}x{}", object, width, height,
           fl::describe(spec), size.width, size.height);
    } else {
      transfer_formats_.push_back(
          match_format(object, static_cast<GLenum>(internal), *spec.format, i));
    }
  }
}

Size Objects::plane_size(int plane) const {
  const Size size = content_.spec.size;
  return plane == 0 ? size : Size{(size.width + 1) / 2, (size.height + 1) / 2};
}

const Functions& Objects::require_usable(Mode mode) const {
  if (kind_ == Kind::renderbuffer && mode != Mode::read) {
    fail(Fault::argument, "a renderbuffer can only be read; write into a texture");
  }
  const Functions& gl = context_.require_current();
  for (size_t i = 0; i < names_.size(); ++i) {
    if (const std::optional<Shape> shape = shape_of(gl, names_[i]); shape != shapes_[i]) {
      fail(Fault::gl,
           "{} was {} since its frame was made; release the frame first, and make a new one after",
           describe(names_[i]), shape ? "resized or given another format" : "deleted");
    }
  }
  return gl;
}

std::optional<Objects::Shape> Objects::shape_of(const Functions& gl, GLuint name) const {
  if (kind_ == Kind::buffer) {
    if (!gl.IsBuffer(name)) return std::nullopt;
    const auto bound = bind_buffer(gl, name);
    GLint64 bytes = 0;
    gl.GetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &bytes);
    return Shape{bytes};
  }
  GLint value = 0;
  if (kind_ == Kind::renderbuffer) {
    if (!gl.IsRenderbuffer(name)) return std::nullopt;
    const ScopedState bound(gl, gl.BindRenderbuffer, GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING,
                            name);
    const auto ask = [&](GLenum what) {
      gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, what, &value);
      return value;
    };
    if (ask(GL_RENDERBUFFER_SAMPLES) > 0) {
      fail(Fault::argument, "{} is multisampled; blit it into a plain one first", describe(name));
    }
    return Shape{ask(GL_RENDERBUFFER_WIDTH), ask(GL_RENDERBUFFER_HEIGHT),
                 ask(GL_RENDERBUFFER_INTERNAL_FORMAT)};
  }
  if (!gl.IsTexture(name)) return std::nullopt;
  const auto bound = bind_texture(gl, name);
  if (static_cast<GLuint>(gl.integer(GL_TEXTURE_BINDING_2D)) != name) {
    gl.GetError();  // Clears the error that we caused, so that the host does not see it.
    fail(Fault::argument, "{} is not a GL_TEXTURE_2D", describe(name));
  }
  const auto ask = [&](GLenum what) {
    gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, what, &value);
    return value;
  };
  return Shape{ask(GL_TEXTURE_WIDTH), ask(GL_TEXTURE_HEIGHT), ask(GL_TEXTURE_INTERNAL_FORMAT)};
}

std::string Objects::describe(GLuint name) const {
  constexpr std::array kinds{"texture", "renderbuffer", "buffer"};
  return fmt::format("{} {}", kinds.at(static_cast<size_t>(kind_)), name);
}

}  // namespace fl::gl
