#pragma once

#define EGL_NO_X11
#include <cudaEGL.h>

#include "interop/gl_frames.hpp"

namespace fl::cuda {

/// The planes of an EGLImage as CUDA describes it. Throws unless it holds `content`.
Planes planes_of(const CUeglFrame& frame, const gl::Content& content);

}  // namespace fl::cuda
