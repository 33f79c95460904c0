#include "capture/v4l2/receiver.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/log.hpp"
#include "capture/v4l2/pixels.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "v4l2/mapping.hpp"

#if FRAMELANE_HAS_FFMPEG
#include "input/jpeg_decoder.hpp"
#endif

namespace fl::v4l2 {
namespace {

bool flagged(const Slot& slot) {
  return (slot.flags & V4L2_BUF_FLAG_ERROR) != 0;
}

std::span<uint8_t> filled_part(std::span<uint8_t> memory, const Slot::Plane& plane) {
  const size_t end = std::min<size_t>(plane.used, memory.size());
  return memory.first(end).subspan(std::min<size_t>(plane.data_offset, end));
}

/// A pool whose frames have the layout of the driver's buffers, or nothing if frames cannot have
/// it.
std::optional<Pool> pool_like_buffers(const Setup& setup, int frames, PersistentPool& persistent) {
  const Format& format = setup.format;
  const ImageSpec& spec = setup.info.spec;
  if (is_jpeg(format.fourcc)) return std::nullopt;
  const size_t pitch = std::max<size_t>(format.planes[0].pitch, spec.extent(0).row_bytes);
  if (format.plane_count == 1) {
    return persistent.fitting(setup.info, pitch, format.planes[0].bytes, frames);
  }
  for (int i = 0; i < format.plane_count; ++i) {
    const size_t ours = i > 0 && format.plane_count == 3 ? pitch / 2 : pitch;
    if (format.planes[i].pitch != ours || format.planes[i].bytes > ours * spec.extent(i).rows) {
      return std::nullopt;
    }
  }
  return persistent.fitting(setup.info, pitch, 0, frames);
}

class InPlaceReceiver final : public Receiver {
 public:
  InPlaceReceiver(Queue& queue, const Format& format, Pool pool, int frames)
      : queue_(queue),
        format_(format),
        frames_(std::move(pool), queue.request(V4L2_MEMORY_USERPTR, frames)) {
    make_room(Deadline::after_ms(0));  // A driver refuses unreachable memory only at VIDIOC_QBUF.
  }

  bool make_room(Deadline deadline) override {
    while (const std::optional<DriverFrames::VacantSlot> vacant = frames_.next_vacant(deadline)) {
      Slot slot{.index = static_cast<int>(vacant->slot)};
      for (int i = 0; i < format_.plane_count; ++i) {
        slot.planes[i] = {.length = format_.planes[i].bytes, .address = vacant->planes[i].data};
      }
      queue_.enqueue(slot);
    }
    return true;
  }

  std::optional<Frame> receive(const Slot& slot) override {
    Frame frame = frames_.take_back(slot.index);
    if (flagged(slot)) return std::nullopt;
    const Access access(frame, Mode::read_write);
    Payload payload;
    for (int i = 0; i < format_.plane_count; ++i) {
      uint8_t* const start = access.image().planes[i].data;
      const std::span filled = filled_part({start, format_.planes[i].bytes}, slot.planes[i]);
      if (filled.data() != start) std::memmove(start, filled.data(), filled.size());
      payload[i] = {start, filled.size()};
    }
    if (!find_pixels(payload, format_, frame.spec())) return std::nullopt;
    return frame;
  }

 private:
  Queue& queue_;
  Format format_;
  DriverFrames frames_;
};

/// Fills an image from a buffer. Returns false if that is short or damaged.
using Unpacker = std::function<bool(const Payload&, const Image&)>;

Unpacker unpacker_for(const Format& format) {
#if FRAMELANE_HAS_FFMPEG
  if (is_jpeg(format.fourcc)) {
    return [decoder = std::make_shared<JpegDecoder>()](const Payload& payload, const Image& image) {
      return decoder->decode(payload[0], image);
    };
  }
#endif
  return [format](const Payload& payload, const Image& image) {
    const std::optional<Planes> found = find_pixels(payload, format, image.spec);
    if (found) copy_image({image.spec, *found}, image);
    return found.has_value();
  };
}

class CopyingReceiver final : public Receiver {
 public:
  CopyingReceiver(const Device& device, Queue& queue, const Format& format, Pool pool)
      : queue_(queue), format_(format), pool_(std::move(pool)), unpack_(unpacker_for(format)) {
    // Each buffer is queued again as soon as it is copied, so a few are enough, and a driver's
    // memory may be scarce.
    constexpr int wanted = 8;
    mappings_.resize(queue.request(V4L2_MEMORY_MMAP, wanted));
    for (int index = 0; index < std::ssize(mappings_); ++index) {
      const Slot slot = queue.query(index);
      for (int i = 0; i < format_.plane_count; ++i) {
        mappings_[index][i] = {device.descriptor(), slot.planes[i].length,
                               slot.planes[i].map_offset};
      }
      queue.enqueue({.index = index});
    }
  }

  bool make_room(Deadline deadline) override {
    if (!spare_) spare_ = pool_.try_acquire(deadline);
    return spare_.has_value();
  }

  std::optional<Frame> receive(const Slot& slot) override {
    Payload payload;
    for (int i = 0; i < format_.plane_count; ++i) {
      payload[i] = filled_part(mappings_.at(slot.index)[i].bytes(), slot.planes[i]);
    }
    const bool whole = !flagged(slot) && unpack_(payload, Access(*spare_, Mode::write).image());
    queue_.enqueue({.index = slot.index});
    return whole ? std::exchange(spare_, std::nullopt) : std::nullopt;
  }

 private:
  Queue& queue_;
  Format format_;
  Pool pool_;
  Unpacker unpack_;
  std::optional<Frame> spare_;
  std::vector<std::array<Mapping, max_planes>> mappings_;
};

}  // namespace

std::unique_ptr<Receiver> make_receiver(const Device& device, Queue& queue, const Setup& setup,
                                        int frames, PersistentPool& persistent) {
  constexpr int fewest = 4;  // Drivers need two or three queued buffers to start.
  frames = std::max(frames, fewest);
  std::optional<Pool> pool = pool_like_buffers(setup, frames, persistent);
  if (pool) {
    try {
      return std::make_unique<InPlaceReceiver>(queue, setup.format, *pool, frames);
    } catch (const Error&) {
      inform("each frame of {} is copied once, as its driver will not fill our memory",
             device.path());
    }
  } else {
    pool = persistent.fitting(setup.info, 0, 0, frames);
  }
  return std::make_unique<CopyingReceiver>(device, queue, setup.format, *pool);
}

}  // namespace fl::v4l2
