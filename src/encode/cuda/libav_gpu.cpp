#include "encode/cuda/libav_gpu.hpp"

#include "base/error.hpp"
#include "frame/cuda/runtime.hpp"

// After CUDA's header, which these would otherwise include as C.
extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

namespace fl {

/// Filled by hand, because av_hwdevice_ctx_create() makes a second CUDA context, or insists on its
/// own flags for the primary one.
ffmpeg::Owned<AVBufferRef> describe_gpu(Stream stream) {
  ffmpeg::Owned<AVBufferRef> reference(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!reference) fail(Fault::unavailable, "the installed FFmpeg was built without CUDA");
  auto& device = *static_cast<AVCUDADeviceContext*>(
      reinterpret_cast<AVHWDeviceContext*>(reference->data)->hwctx);
  device.cuda_ctx = cuda::context_of(*stream.gpu);
  device.stream = cuda::native(stream.handle);
  ffmpeg::check(av_hwdevice_ctx_init(reference.get()), "use the GPU");
  return reference;
}

}  // namespace fl
