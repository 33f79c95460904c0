/* framelane: OpenGL objects and EGL images as frames.
 * Include framelane.h, which states the rules.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_GL_H
#define FRAMELANE_GL_H

#include <framelane/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t fl_gl_kind;
enum { FL_GL_TEXTURE = 0, FL_GL_RENDERBUFFER = 1, FL_GL_BUFFER = 2 };

/* Which row of the picture is the object's first. There is no default, as either is often wrong. */
typedef int32_t fl_row_order;
enum {
  FL_TOP_ROW_FIRST = 1,   /* as images are uploaded; sample it with t running downwards */
  FL_BOTTOM_ROW_FIRST = 2 /* as OpenGL draws, and as glReadPixels gives */
};

typedef struct fl_gl_options {
  size_t struct_size;
  const char* format; /* the frame's: "rgba" for RGBA8, "f16x4" for RGBA16F, "nv12" and so on */
  int32_t width;
  int32_t height;
  fl_row_order row_order;
  int32_t device;   /* FL_DEVICE_AUTO shares memory with CUDA if it can, and else copies and says
                     * why; a GPU insists on sharing; FL_DEVICE_CPU always copies */
  fl_matrix matrix; /* this and `range` describe YCbCr pixels */
  fl_range range;
  int64_t pitch;        /* of a buffer's first plane; default 0, no padding */
  int64_t chroma_pitch; /* of a pitched EGLImage, as CUDA omits it; default 0, as in a wrap */
} fl_gl_options;

FL_API fl_status fl_gl_options_init(fl_gl_options* options, size_t struct_size);

/* Registers OpenGL objects of the current context, once, as a frame: a GL_TEXTURE_2D for each plane
 * (R8 and RG8 for NV12), one renderbuffer (which can only be read) or one buffer. The frame's
 * memory is FL_MEMORY_DEVICE if it is shared with CUDA, and pinned or pageable if it is copied.
 *
 * Accesses, also those inside other calls, come after earlier OpenGL commands and before later
 * ones; OpenGL must leave the objects alone while one is open. They are exclusive, show the top
 * row first, and need this context or one that shares with it to be current. Without that, or
 * after the object was resized or deleted, they fail with FL_ERROR_GL. Bindings are left as they
 * were. Releasing the frame waits for its GPU work; without the context, the rest is deferred. */
FL_API fl_status fl_frame_from_gl(fl_gl_kind kind, const uint32_t* names, int32_t name_count,
                                  const fl_gl_options* options, fl_frame** frame);

/* The same for an EGLImage, which must outlive the frame. EGL orders nothing, so an access begins
 * by finishing the work of the current OpenGL context, if there is one, and ends by waiting for its
 * stream. Only copying needs a context. */
FL_API fl_status fl_frame_from_egl_image(void* image, const fl_gl_options* options,
                                         fl_frame** frame);

/* Does the deferred clean-up for the current context and for destroyed EGL contexts. Any other use
 * of an OpenGL frame does it too. */
FL_API fl_status fl_gl_collect(void);

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_GL_H */
