#include "cuda_memory.hpp"

#define GST_USE_UNSTABLE_API
#include <dlfcn.h>
#include <gst/cuda/gstcuda.h>

namespace plugin::cuda {
namespace {

GstCudaMemory* cuda_memory_in(GstBuffer* buffer) {
  GstMemory* const memory =
      gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : nullptr;
  return memory && gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : nullptr;
}

}  // namespace

bool is_built_in() {
  return true;
}

Ref<GstObject> primary_context(int device) {
  if (!gst_cuda_load_library()) return nullptr;
  gst_cuda_memory_init_once();
  // GStreamer's loader lacks this function. The context is never released, as framelane keeps it.
  static const auto retain = reinterpret_cast<decltype(&cuDevicePrimaryCtxRetain)>(
      ::dlsym(::dlopen("libcuda.so.1", RTLD_LAZY), "cuDevicePrimaryCtxRetain"));
  CUdevice handle = 0;
  CUcontext context = nullptr;
  if (!retain || CuDeviceGet(&handle, device) != CUDA_SUCCESS ||
      retain(&context, handle) != CUDA_SUCCESS)
    return nullptr;
  return Ref<GstObject>(GST_OBJECT_CAST(gst_cuda_context_new_wrapped(context, handle)));
}

bool answer(GstElement* element, GstQuery* query, GstObject* context) {
  return gst_cuda_handle_context_query(element, query, GST_CUDA_CONTEXT_CAST(context));
}

void announce(GstElement* element, GstObject* context) {
  GstContext* const shared = gst_context_new_cuda_context(GST_CUDA_CONTEXT_CAST(context));
  gst_element_post_message(element, gst_message_new_have_context(GST_OBJECT(element), shared));
}

Ref<GstBufferPool> new_pool(GstObject* context) {
  return Ref<GstBufferPool>(gst_cuda_buffer_pool_new(GST_CUDA_CONTEXT_CAST(context)));
}

std::optional<Whereabouts> locate(GstBuffer* buffer, GstObject* context) {
  const GstCudaMemory* const memory = cuda_memory_in(buffer);
  if (!memory) return std::nullopt;
  guint device = 0;
  g_object_get(memory->context, "cuda-device-id", &device, nullptr);
  return Whereabouts{static_cast<int>(device),
                     context && gst_cuda_context_get_handle(memory->context) ==
                                    gst_cuda_context_get_handle(GST_CUDA_CONTEXT_CAST(context))};
}

GstMapFlags map_flag() {
  return static_cast<GstMapFlags>(GST_MAP_CUDA);
}

void wait_for(GstBuffer* buffer) {
  gst_cuda_memory_sync(cuda_memory_in(buffer));
}

}  // namespace plugin::cuda
