#pragma once

#include <memory>
#include <optional>

#include "frame/storage.hpp"
#include "interop/gl_objects.hpp"

/// Graphics memory that CUDA shares. Each storage registers it once, when it is made.
namespace fl::cuda {

/// The GPU that this thread's OpenGL context runs on, if it is one of CUDA's.
std::optional<int> gpu_of_gl_context();

std::unique_ptr<Storage> gl_storage(std::unique_ptr<gl::Objects> objects, Gpu& gpu);
std::unique_ptr<Storage> egl_storage(void* image, const gl::Content& content, Gpu& gpu);

/// For a pitched EGLImage that no graphics API uses. It is ordinary device memory, which any
/// thread may reach, and whoever else reads it must first wait for the frame's writes.
std::unique_ptr<Storage> private_egl_storage(void* image, const gl::Content& content, Gpu& gpu);

}  // namespace fl::cuda
