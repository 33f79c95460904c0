#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "interop/gl_frames.hpp"

using namespace fl;
using namespace fl::api;

namespace {

fl_gl_options default_gl_options() {
  fl_gl_options options{};
  options.device = FL_DEVICE_AUTO;
  options.matrix = FL_MATRIX_AUTO;
  return options;
}

std::pair<gl::Content, int> content_and_device(const fl_gl_options* options) {
  if (!FRAMELANE_HAS_OPENGL) fail(Fault::unavailable, "this build of framelane has no OpenGL");
  const fl_gl_options given =
      read_struct(non_null(options, "options"), default_gl_options(), "fl_gl_options");
  if (given.row_order != FL_TOP_ROW_FIRST && given.row_order != FL_BOTTOM_ROW_FIRST) {
    fail(Fault::argument,
         "set row_order: the bottom row comes first in what OpenGL draws, and the top row in "
         "uploaded images");
  }
  const ImageSpec spec{&find_format(non_null(given.format, "format")),
                       {given.width, given.height},
                       to_colour(given.matrix, given.range)};
  return {{spec, given.row_order == FL_BOTTOM_ROW_FIRST, static_cast<size_t>(given.pitch),
           static_cast<size_t>(given.chroma_pitch)},
          given.device};
}

}  // namespace

fl_status fl_gl_options_init(fl_gl_options* options, size_t struct_size) {
  return guard([&] { write_struct(default_gl_options(), options, struct_size, "fl_gl_options"); });
}

fl_status fl_frame_from_gl(fl_gl_kind kind, const uint32_t* names, int32_t name_count,
                           const fl_gl_options* options, fl_frame** frame) {
  return guard([&] {
    fl_frame*& made = output(frame, "frame");
    const auto [content, device] = content_and_device(options);
    if (name_count < 1 || name_count > max_planes) {
      fail(Fault::argument, "a frame has 1 to {} OpenGL objects, not {}", max_planes, name_count);
    }
    if constexpr (FRAMELANE_HAS_OPENGL) {
      made = new fl_frame{gl::frame_from_objects(to_enum(kind, gl::Kind::buffer, "fl_gl_kind"),
                                                 std::span(non_null(names, "names"), name_count),
                                                 content, device)};
    }
  });
}

fl_status fl_frame_from_egl_image(void* image, const fl_gl_options* options, fl_frame** frame) {
  return guard([&] {
    fl_frame*& made = output(frame, "frame");
    const auto [content, device] = content_and_device(options);
    if constexpr (FRAMELANE_HAS_OPENGL) {
      made = new fl_frame{gl::frame_from_egl_image(non_null(image, "image"), content, device)};
    }
  });
}

fl_status fl_gl_collect() {
  return guard([] {
    if constexpr (FRAMELANE_HAS_OPENGL) gl::collect();
  });
}
