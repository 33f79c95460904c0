#include "buffers.hpp"

#include <fmt/format.h>

#include "cuda_memory.hpp"
#include "frame_memory.hpp"

namespace plugin {
namespace {

using Planes = std::array<Plane, FL_MAX_PLANES>;

/// A buffer's planes, for as long as this lives.
class Mapping {
 public:
  Mapping(GstBuffer* buffer, const Picture& picture, int flags) {
    picture.info ? map_video(buffer, *picture.info, flags) : map_mosaic(buffer, picture);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  const Planes& planes() const { return planes_; }

 private:
  void map_video(GstBuffer* buffer, GstVideoInfo info, int flags) {
    if (const GstVideoMeta* const meta = gst_buffer_get_video_meta(buffer);
        meta &&
        (meta->format != GST_VIDEO_INFO_FORMAT(&info) || std::cmp_less(meta->width, info.width) ||
         std::cmp_less(meta->height, info.height))) {
      refuse("a buffer's GstVideoMeta has another format or size than the caps");
    }
    if (!gst_video_frame_map(&video_, &info, buffer, static_cast<GstMapFlags>(flags))) {
      refuse(
          fmt::format("a buffer of {} bytes cannot be mapped as a frame of the caps, which has {}",
                      gst_buffer_get_size(buffer), info.size));
    }
    unmap_.reset(this);
    for (size_t i = 0; i < GST_VIDEO_FRAME_N_PLANES(&video_); ++i) {
      const int stride = GST_VIDEO_FRAME_PLANE_STRIDE(&video_, i);
      const auto* const data = static_cast<uint8_t*>(video_.data[i]);
      const int rows = GST_VIDEO_FRAME_COMP_HEIGHT(&video_, i);
      const int row_bytes =
          GST_VIDEO_FRAME_COMP_WIDTH(&video_, i) * GST_VIDEO_FRAME_COMP_PSTRIDE(&video_, i);
      const GstMapInfo& memory = video_.map[video_.meta ? i : 0];
      require_rows(data - memory.data, stride, rows, row_bytes, memory.size);
      planes_.at(i) = {video_.data[i], static_cast<size_t>(stride)};
    }
  }

  void map_mosaic(GstBuffer* buffer, const Picture& picture) {
    if (!gst_buffer_map(buffer, &bytes_, GST_MAP_READ)) refuse("a buffer cannot be mapped");
    mosaic_.reset(gst_buffer_ref(buffer));
    unmap_.reset(this);
    const auto [width, height] = picture.spec.size;
    const int64_t row_bytes = int64_t{width} * format_info(picture.spec.format).sample_bytes;
    auto stride = static_cast<int64_t>(picture.strides[0]);
    // Sources disagree on how a row is padded: not at all, or to four bytes, or to four samples.
    for (const int64_t other : {row_bytes, GST_ROUND_UP_4(row_bytes)}) {
      if (std::cmp_equal(other * height, bytes_.size)) stride = other;
    }
    const GstVideoMeta* const meta = gst_buffer_get_video_meta(buffer);
    if (meta) stride = meta->stride[0];
    const size_t offset = meta ? meta->offset[0] : 0;
    require_rows(static_cast<int64_t>(offset), stride, height, row_bytes, bytes_.size);
    planes_[0] = {bytes_.data + offset, static_cast<size_t>(stride)};
  }

  static void require_rows(int64_t offset, int64_t stride, int rows, int64_t row_bytes,
                           size_t size) {
    if (offset < 0 || stride < row_bytes ||
        std::cmp_greater(offset + stride * (rows - 1) + row_bytes, size)) {
      refuse(fmt::format("a buffer of {} bytes cannot hold {} rows of {} bytes with a stride of {}",
                         size, rows, row_bytes, stride));
    }
  }

  struct Unmap {
    void operator()(Mapping* self) const {
      self->mosaic_ ? gst_buffer_unmap(self->mosaic_.get(), &self->bytes_)
                    : gst_video_frame_unmap(&self->video_);
    }
  };

  GstVideoFrame video_{};
  GstMapInfo bytes_{};
  Ref<GstBuffer> mosaic_;
  Planes planes_{};
  std::unique_ptr<Mapping, Unmap> unmap_;  ///< A destructor would not run if the constructor threw.
};

FrameSpec on_gpu(FrameSpec spec, int device) {
  spec.memory = Memory::device;
  spec.device = device;
  return spec;
}

}  // namespace

Frame Input::frame_of(GstBuffer* buffer) {
  if (std::optional<Frame> frame = newest_frame_in(buffer, picture_)) return *frame;
  const auto where = device_.context() ? cuda::locate(buffer, device_.context()) : std::nullopt;
  const bool on_ours = where && where->device == device_.ordinal();
  auto mapping =
      std::make_unique<Mapping>(buffer, picture_, GST_MAP_READ | (on_ours ? cuda::map_flag() : 0));
  if (on_ours) cuda::wait_for(buffer);
  const Planes planes = mapping->planes();
  const FrameSpec spec = on_ours ? on_gpu(picture_.spec, where->device) : picture_.spec;
  Frame frame = wrap(spec, planes, [mapping = std::move(mapping)] {});
  if (!on_ours || where->in_our_context) return frame;

  constexpr int more_than_an_encoder_queues = 8;
  if (!copies_) copies_.emplace(spec, more_than_an_encoder_queues);
  Frame copied = copies_->acquire();
  copy(frame, copied);
  return copied;
}

void write_into(GstBuffer* buffer, const Picture& picture, Device& device,
                const std::function<void(const Frame&)>& write) {
  if (const std::optional<Frame> frame = blank_frame_in(buffer, picture)) return write(*frame);
  const auto where = cuda::locate(buffer, device.context());
  const bool ours = where && where->in_our_context;
  const Mapping mapping(buffer, picture, GST_MAP_WRITE | (ours ? cuda::map_flag() : 0));
  write(wrap(ours ? on_gpu(picture.spec, where->device) : picture.spec, mapping.planes(), [] {}));
}

Ref<GstBufferPool> pool_for(GstCaps* caps, Device& device, guint least) {
  const Picture picture(caps);
  if (picture.in_cuda_memory && !device.context())
    refuse("CUDA memory needs a GPU, and the device is the CPU");
  Ref<GstBufferPool> pool =
      picture.in_cuda_memory ? cuda::new_pool(device.context()) : new_frame_pool(device.ordinal());
  GstStructure* const config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, picture.bytes, least, 0);
  if (picture.in_cuda_memory)
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!gst_buffer_pool_set_config(pool.get(), config)) refuse("a buffer pool refuses these caps");
  return pool;
}

guint buffer_size_of(GstBufferPool* pool) {
  GstStructure* const config = gst_buffer_pool_get_config(pool);
  guint size = 0;
  gst_buffer_pool_config_get_params(config, nullptr, &size, nullptr, nullptr);
  gst_structure_free(config);
  return size;
}

void propose_pool(GstQuery* query, Device& device, guint least) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  // On the CPU any memory is as good as ours.
  if (!caps || device.ordinal() == cpu) return;
  const Ref<GstBufferPool> pool = pool_for(caps, device, least);
  gst_query_add_allocation_pool(query, pool.get(), buffer_size_of(pool.get()), least, 0);
}

}  // namespace plugin
