#include "interop/gl_frames.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "interop/copied_gl_storage.hpp"
#include "interop/cuda/storages.hpp"

namespace fl::gl {
namespace {

/// The GPU to share the current context's memory with, or null to copy.
Gpu* sharing_gpu(int device, const Context& context) {
  if (device == device_cpu) return nullptr;
  if (device != device_auto) open_gpu(device);

  std::optional<int> ordinal;
  if constexpr (FRAMELANE_HAS_CUDA) ordinal = cuda::gpu_of_gl_context();
  if (ordinal && (device == device_auto || device == *ordinal)) return &open_gpu(*ordinal);
  if (device != device_auto) {
    fail(Fault::unavailable, "OpenGL runs on {}, which cannot share memory with GPU {}",
         context.renderer(), device);
  }
  inform("OpenGL runs on {}, which is not a CUDA device, so its frames are copied through the host",
         context.renderer());
  return nullptr;
}

Frame copying_frame(std::unique_ptr<Objects> objects, int device) {
  const ImageSpec spec = objects->content().spec;
  // Pinned where there is a GPU, so that the caller's kernels can still reach the frame.
  return {spec, copied_storage(std::move(objects), Place::host_for(choose_gpu(device)))};
}

}  // namespace

Frame frame_from_objects(Kind kind, std::span<const uint32_t> names, const Content& content,
                         int device) {
  auto objects = std::make_unique<Objects>(kind, names, content);
  if ([[maybe_unused]] Gpu* const gpu = sharing_gpu(device, objects->context())) {
    if constexpr (FRAMELANE_HAS_CUDA)
      return {content.spec, cuda::gl_storage(std::move(objects), *gpu)};
  }
  return copying_frame(std::move(objects), device);
}

Frame frame_from_egl_image(void* image, const Content& content, int device) {
  validate(content.spec);
  // With no OpenGL context current, the image comes from a camera or a decoder, so it is on the
  // GPU.
  [[maybe_unused]] Gpu* const gpu =
      current_functions() ? sharing_gpu(device, Context()) : choose_gpu(device);
  if constexpr (FRAMELANE_HAS_CUDA) {
    if (gpu) return {content.spec, cuda::egl_storage(image, content, *gpu)};
  }
  return copying_frame(std::make_unique<Objects>(image, content), device);
}

}  // namespace fl::gl
