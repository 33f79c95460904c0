#include <utility>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "frame/cuda/runtime.hpp"
#include "interop/cuda/egl_frame.hpp"
#include "interop/cuda/shared_storage.hpp"
#include "interop/cuda/storages.hpp"

namespace fl::cuda {
namespace {

int sample_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4;
    default: return 1;
  }
}

/// It uses CUDA's driver API, as the runtime API has these calls only on Jetson.
class EglRegistration : Immovable {
 public:
  EglRegistration(void* image, Gpu& gpu) : gpu_(gpu) {
    const auto register_image =
        driver_function<decltype(cuGraphicsEGLRegisterImage)>("cuGraphicsEGLRegisterImage");
    const ContextScope scope(gpu_);
    check(register_image(&resource_, image, CU_GRAPHICS_MAP_RESOURCE_FLAGS_NONE),
          "register the EGLImage");
  }

  ~EglRegistration() {
    const ContextScope scope(gpu_);
    cudaGraphicsUnregisterResource(reinterpret_cast<cudaGraphicsResource_t>(resource_));
  }

  CUeglFrame frame() const {
    const auto get = driver_function<decltype(cuGraphicsResourceGetMappedEglFrame)>(
        "cuGraphicsResourceGetMappedEglFrame");
    const ContextScope scope(gpu_);
    CUeglFrame frame{};
    check(get(&frame, resource_, 0, 0), "reach the EGLImage");
    return frame;
  }

 private:
  Gpu& gpu_;
  CUgraphicsResource resource_ = nullptr;
  Counted counted_{registrations};
};

/// An EGLImage is always mapped, so mapping cannot order CUDA's work with its other users'. An
/// access waits on the host instead: for OpenGL when it begins, and for the stream when it ends.
class EglStorage final : public SharedStorage {
 public:
  EglStorage(std::unique_ptr<EglRegistration> registration, const Planes& planes,
             const gl::Content& content, Gpu& gpu)
      : SharedStorage(content, gpu, planes[0].array != nullptr),
        registration_(std::move(registration)),
        planes_(planes) {}

 private:
  Planes acquire(Stream /*stream*/) override {
    if (const gl::Functions* const gl = gl::current_functions()) gl->Finish();
    return planes_;
  }

  void release(Stream stream) override { wait_for(stream); }

  std::unique_ptr<EglRegistration> registration_;
  Planes planes_;
};

class PrivateEglStorage final : public Storage {
 public:
  PrivateEglStorage(std::unique_ptr<EglRegistration> registration, const Planes& planes, Gpu& gpu)
      : Storage({Memory::device, &gpu}, planes), registration_(std::move(registration)) {}

 private:
  std::unique_ptr<EglRegistration> registration_;
};

}  // namespace

Planes planes_of(const CUeglFrame& frame, const gl::Content& content) {
  const ImageSpec& spec = content.spec;
  const PixelFormat& format = *spec.format;
  const auto same = [](unsigned theirs, int ours) { return std::cmp_equal(theirs, ours); };
  if (!same(frame.width, spec.size.width) || !same(frame.height, spec.size.height) ||
      !same(frame.planeCount, format.planes) || !same(frame.numChannels, format.channels) ||
      sample_bytes(frame.cuFormat) != format.sample_bytes()) {
    fail(Fault::argument,
         "the EGLImage is {}x{}, with {} plane(s) and {} channel(s) of {} byte(s), so it is not {}",
         frame.width, frame.height, frame.planeCount, frame.numChannels,
         sample_bytes(frame.cuFormat), describe(spec));
  }
  Planes planes{};
  for (int i = 0; i < format.planes; ++i) {
    if (frame.frameType == CU_EGL_FRAME_TYPE_ARRAY) {
      planes[i].array = frame.frame.pArray[i];
      continue;
    }
    const size_t usual_chroma_pitch =
        format.planes == 3 && format.family == Family::yuv420 ? frame.pitch / 2 : frame.pitch;
    planes[i].data = static_cast<uint8_t*>(frame.frame.pPitch[i]);
    planes[i].pitch = i == 0                     ? frame.pitch
                      : content.chroma_pitch > 0 ? content.chroma_pitch
                                                 : usual_chroma_pitch;
    validate_pitch(spec, i, planes[i].pitch);
  }
  return planes;
}

std::unique_ptr<Storage> egl_storage(void* image, const gl::Content& content, Gpu& gpu) {
  auto registration = std::make_unique<EglRegistration>(image, gpu);
  const Planes planes = planes_of(registration->frame(), content);
  return std::make_unique<EglStorage>(std::move(registration), planes, content, gpu);
}

std::unique_ptr<Storage> private_egl_storage(void* image, const gl::Content& content, Gpu& gpu) {
  auto registration = std::make_unique<EglRegistration>(image, gpu);
  const Planes planes = planes_of(registration->frame(), content);
  if (planes[0].array) {
    fail(Fault::unavailable, "the EGLImage of {} is tiled, so kernels cannot address it",
         describe(content.spec));
  }
  return std::make_unique<PrivateEglStorage>(std::move(registration), planes, gpu);
}

}  // namespace fl::cuda
