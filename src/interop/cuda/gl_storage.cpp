#include "interop/cuda/storages.hpp"
// The OpenGL headers must come first, with their prototypes.
#include <cuda_gl_interop.h>

#include <vector>

#include "base/counters.hpp"
#include "frame/cuda/runtime.hpp"
#include "interop/cuda/shared_storage.hpp"

namespace fl::cuda {
namespace {

/// A frame's OpenGL objects, as registered with CUDA. Unregistering needs their context to be
/// current, so this may outlive the frame.
struct Registration {
  explicit Registration(Gpu& owner) : gpu(owner) {}

  void end() noexcept {
    const ContextScope scope(gpu);
    if (mapped) cudaGraphicsUnmapResources(count(), resources.data(), cudaStreamPerThread);
    for (cudaGraphicsResource_t resource : resources) cudaGraphicsUnregisterResource(resource);
  }

  int count() const { return static_cast<int>(resources.size()); }

  Gpu& gpu;
  std::vector<cudaGraphicsResource_t> resources;
  bool mapped = false;  ///< It stays true if an access is ended under the wrong context.
  Counted counted{registrations};
};

class GlStorage final : public SharedStorage {
 public:
  GlStorage(std::unique_ptr<gl::Objects> objects, Gpu& gpu)
      : SharedStorage(objects->content(), gpu, objects->kind() != gl::Kind::buffer),
        objects_(std::move(objects)),
        registration_(std::make_shared<Registration>(gpu)) {
    objects_->context().at_end(
        [registration = registration_](const gl::Functions*) { registration->end(); });
    const ContextScope scope(gpu);
    const GLenum target = objects_->kind() == gl::Kind::texture ? GL_TEXTURE_2D : GL_RENDERBUFFER;
    for (const GLuint name : objects_->names()) {
      cudaGraphicsResource_t resource = nullptr;
      check(is_buffer() ? cudaGraphicsGLRegisterBuffer(&resource, name, 0)
                        : cudaGraphicsGLRegisterImage(&resource, name, target, 0),
            "register the OpenGL object");
      registration_->resources.push_back(resource);
    }
  }

 private:
  bool is_buffer() const { return objects_->kind() == gl::Kind::buffer; }

  void require_usable(Mode mode) const override { objects_->require_usable(mode); }

  Planes acquire(Stream stream) override {
    const ContextScope scope(registration_->gpu);
    auto& resources = registration_->resources;
    if (!registration_->mapped) {
      check(
          cudaGraphicsMapResources(registration_->count(), resources.data(), native(stream.handle)),
          "map the OpenGL object");
      registration_->mapped = true;
    }
    if (is_buffer()) {
      void* data = nullptr;
      size_t bytes = 0;
      check(cudaGraphicsResourceGetMappedPointer(&data, &bytes, resources[0]), "reach the buffer");
      return objects_->buffer_layout().planes_at(static_cast<uint8_t*>(data));
    }
    Planes planes{};
    for (size_t i = 0; i < resources.size(); ++i) {
      cudaArray_t array = nullptr;
      check(cudaGraphicsSubResourceGetMappedArray(&array, resources[i], 0, 0), "reach the image");
      planes[i].array = array;
    }
    return planes;
  }

  void release(Stream stream) override {
    const ContextScope scope(registration_->gpu);
    check(cudaGraphicsUnmapResources(registration_->count(), registration_->resources.data(),
                                     native(stream.handle)),
          "unmap the OpenGL object");
    registration_->mapped = false;
  }

  std::unique_ptr<gl::Objects> objects_;
  std::shared_ptr<Registration> registration_;
};

}  // namespace

std::optional<int> gpu_of_gl_context() {
  unsigned count = 0;
  int ordinal = 0;
  if (gpu_census().count > 0 &&
      cudaGLGetDevices(&count, &ordinal, 1, cudaGLDeviceListAll) == cudaSuccess && count > 0) {
    return ordinal;
  }
  return std::nullopt;
}

std::unique_ptr<Storage> gl_storage(std::unique_ptr<gl::Objects> objects, Gpu& gpu) {
  return std::make_unique<GlStorage>(std::move(objects), gpu);
}

}  // namespace fl::cuda
