#pragma once

#include <cstdint>
#include <span>

#include "frame/frame.hpp"

/// OpenGL objects and EGL images as frames. This header includes neither's headers.
namespace fl::gl {

enum class Kind { texture, renderbuffer, buffer };

/// What the caller says that the objects hold.
struct Content {
  ImageSpec spec;
  bool bottom_first = false;
  size_t pitch = 0;         ///< Of a buffer.
  size_t chroma_pitch = 0;  ///< Of a pitched EGLImage.
};

/// device_auto shares memory with CUDA if it can, and else copies; device_cpu always copies.
Frame frame_from_objects(Kind kind, std::span<const uint32_t> names, const Content& content,
                         int device);
Frame frame_from_egl_image(void* image, const Content& content, int device);

/// Runs the deferred clean-up that can run on this thread.
void collect();

}  // namespace fl::gl
