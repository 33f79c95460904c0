#include "frame_memory.hpp"

#include <mutex>
#include <tuple>

namespace plugin {
namespace {

constexpr const char* memory_type = "framelane";

/// One picture on the host, on a GPU or on both. Each copy is allocated when it is first needed.
class Pixels {
 public:
  Pixels(Picture picture, int device) : picture_(std::move(picture)), device_(device) {}

  bool holds(const Picture& picture) const {
    const auto meaning = [](const FrameSpec& spec) {
      const auto [matrix, range, siting] = spec.colour;
      return std::tuple(spec.format, spec.size.width, spec.size.height, matrix, range, siting);
    };
    return meaning(picture.spec) == meaning(picture_.spec);
  }

  Frame newest() {
    const std::lock_guard lock(mutex_);
    return valid_ == Valid::host ? on_host() : on_gpu_.value();
  }

  Frame blank() {
    const std::lock_guard lock(mutex_);
    if (device_ == cpu) return on_host();
    if (!on_gpu_) on_gpu_.emplace(spec_in(Memory::device));
    valid_ = Valid::gpu;
    return *on_gpu_;
  }

  void* map(bool writes) {
    const std::lock_guard lock(mutex_);
    const Frame& frame = on_host();
    if (valid_ == Valid::gpu) {
      copy(on_gpu_.value(), frame);
      valid_ = Valid::both;
    }
    if (writes) {
      frame.wait();  // An encoder may still be reading the picture before.
      valid_ = Valid::host;
    }
    return data_;
  }

 private:
  enum class Valid { host, gpu, both };

  FrameSpec spec_in(Memory memory) const {
    FrameSpec spec = picture_.spec;
    spec.memory = memory;
    spec.device = std::max(device_, 0);
    return spec;
  }

  /// It has GStreamer's usual layout, and so is laid over an array of bytes.
  const Frame& on_host() {
    if (on_host_) return *on_host_;
    const FrameSpec spec = spec_in(device_ == cpu ? Memory::host : Memory::pinned);
    constexpr size_t row = 4096;
    const Size size{row, static_cast<int>((picture_.bytes + row - 1) / row)};
    WriteAccess bytes = Frame({size, "u8", spec.memory, spec.device, 1}).write();
    data_ = bytes.data();
    const auto planes = picture_.planes_at(data_);
    return on_host_.emplace(wrap(spec, planes, [bytes = std::move(bytes)] {}));
  }

  const Picture picture_;
  const int device_;
  std::mutex mutex_;
  std::optional<Frame> on_host_;
  std::optional<Frame> on_gpu_;
  void* data_ = nullptr;
  Valid valid_ = Valid::host;
};

struct FrameMemory : GstMemory {
  Pixels pixels;

  FrameMemory(GstAllocator* owner, const Picture& picture, int device)
      : GstMemory(), pixels(picture, device) {
    gst_memory_init(this, GstMemoryFlags{}, owner, nullptr, picture.bytes, 0, 0, picture.bytes);
  }
};

struct FrameAllocator : GstAllocator {};
struct FrameAllocatorClass : GstAllocatorClass {};
G_DEFINE_TYPE(FrameAllocator, frame_allocator, GST_TYPE_ALLOCATOR)

void frame_allocator_class_init(FrameAllocatorClass* type) {
  type->free = [](GstAllocator*, GstMemory* memory) { delete static_cast<FrameMemory*>(memory); };
}

void frame_allocator_init(FrameAllocator* self) {
  self->mem_type = memory_type;
  self->mem_map = [](GstMemory* memory, gsize, GstMapFlags flags) -> gpointer {
    try {
      return static_cast<FrameMemory*>(memory)->pixels.map((flags & GST_MAP_WRITE) != 0);
    } catch (const std::exception& failure) {
      GST_ERROR("%s", failure.what());
      return nullptr;
    }
  };
  self->mem_unmap = [](GstMemory*) {};
  self->mem_share = self->mem_copy;  // A part of a picture is no frame.
  GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

struct FramePool : GstBufferPool {
  int device;
  GstAllocator* allocator;
  const Picture* picture;
};
struct FramePoolClass : GstBufferPoolClass {};
G_DEFINE_TYPE(FramePool, frame_pool, GST_TYPE_BUFFER_POOL)

gboolean configure_pool(GstBufferPool* pool, GstStructure* config) try {
  GstCaps* caps = nullptr;
  guint size = 0;
  guint least = 0;
  guint most = 0;
  if (!gst_buffer_pool_config_get_params(config, &caps, &size, &least, &most) || !caps)
    return FALSE;
  auto picture = std::make_unique<Picture>(caps);
  if (size > picture->bytes) return FALSE;
  gst_buffer_pool_config_set_params(config, caps, picture->bytes, least, most);
  delete std::exchange(static_cast<FramePool*>(pool)->picture, picture.release());
  return GST_BUFFER_POOL_CLASS(frame_pool_parent_class)->set_config(pool, config);
} catch (const std::exception& failure) {
  GST_WARNING_OBJECT(pool, "%s", failure.what());
  return FALSE;
}

GstFlowReturn allocate_buffer(GstBufferPool* pool, GstBuffer** buffer,
                              GstBufferPoolAcquireParams* /*params*/) try {
  const FramePool& self = *static_cast<FramePool*>(pool);
  GstMemory* const memory = new FrameMemory(self.allocator, *self.picture, self.device);
  *buffer = gst_buffer_new();
  gst_buffer_append_memory(*buffer, memory);
  return GST_FLOW_OK;
} catch (const std::bad_alloc&) {
  return GST_FLOW_ERROR;
}

void frame_pool_class_init(FramePoolClass* type) {
  type->set_config = configure_pool;
  type->alloc_buffer = allocate_buffer;
  G_OBJECT_CLASS(type)->finalize = [](GObject* object) {
    const auto* const self = reinterpret_cast<FramePool*>(object);
    delete self->picture;
    gst_object_unref(self->allocator);
    G_OBJECT_CLASS(frame_pool_parent_class)->finalize(object);
  };
}

void frame_pool_init(FramePool* self) {
  self->allocator =
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(frame_allocator_get_type(), nullptr)));
}

Pixels* pixels_in(GstBuffer* buffer, const Picture& picture) {
  if (gst_buffer_n_memory(buffer) != 1) return nullptr;
  GstMemory* const memory = gst_buffer_peek_memory(buffer, 0);
  if (!gst_memory_is_type(memory, memory_type) || memory->size != memory->maxsize) return nullptr;
  if (const GstVideoMeta* const meta = gst_buffer_get_video_meta(buffer)) {
    for (size_t i = 0; i < std::min<size_t>(meta->n_planes, FL_MAX_PLANES); ++i) {
      if (meta->offset[i] != picture.offsets[i] ||
          std::cmp_not_equal(meta->stride[i], picture.strides[i]))
        return nullptr;
    }
  }
  Pixels& pixels = static_cast<FrameMemory*>(memory)->pixels;
  return pixels.holds(picture) ? &pixels : nullptr;
}

}  // namespace

Ref<GstBufferPool> new_frame_pool(int device) {
  auto* const pool =
      static_cast<FramePool*>(gst_object_ref_sink(g_object_new(frame_pool_get_type(), nullptr)));
  pool->device = device;
  return Ref<GstBufferPool>(pool);
}

std::optional<Frame> newest_frame_in(GstBuffer* buffer, const Picture& picture) {
  Pixels* const pixels = pixels_in(buffer, picture);
  return pixels ? std::optional(pixels->newest()) : std::nullopt;
}

std::optional<Frame> blank_frame_in(GstBuffer* buffer, const Picture& picture) {
  Pixels* const pixels = pixels_in(buffer, picture);
  return pixels ? std::optional(pixels->blank()) : std::nullopt;
}

}  // namespace plugin
