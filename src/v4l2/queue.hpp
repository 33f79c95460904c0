#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/posix.hpp"
#include "format/image.hpp"
#include "v4l2/device.hpp"

namespace fl::v4l2 {

/// Such as "NV12".
std::string name_of_fourcc(uint32_t fourcc);

/// What a queue's buffers hold. A *plane* here is a block of memory: NV12 has one, and NV12M two.
struct Format {
  struct Plane {
    uint32_t pitch = 0;
    uint32_t bytes = 0;
  };

  uint32_t fourcc = 0;
  Size size{};
  int plane_count = 1;
  std::array<Plane, max_planes> planes{};
  uint32_t field = V4L2_FIELD_NONE;
  uint32_t colorspace = V4L2_COLORSPACE_DEFAULT;
  uint32_t ycbcr_encoding = V4L2_YCBCR_ENC_DEFAULT;
  uint32_t quantization = V4L2_QUANTIZATION_DEFAULT;
  uint32_t transfer = V4L2_XFER_FUNC_DEFAULT;
};

/// The fields of a v4l2_buffer, which describe one buffer as it passes to or from the driver.
struct Slot {
  struct Plane {
    uint32_t length = 0;
    uint32_t used = 0;  ///< bytesused, which includes `data_offset`.
    uint32_t data_offset = 0;
    uint32_t map_offset = 0;  ///< V4L2_MEMORY_MMAP.
    void* address = nullptr;  ///< V4L2_MEMORY_USERPTR.
    int dma_buf = -1;         ///< V4L2_MEMORY_DMABUF.
  };

  int index = 0;
  std::array<Plane, max_planes> planes{};
  uint32_t flags = 0;
  uint32_t sequence = 0;
  int64_t timestamp = 0;  ///< Nanoseconds; a driver keeps whole microseconds.
};

/// One of a device's streams of buffers, single or multi-planar. The device must outlive it.
class Queue : Immovable {
 public:
  /// In the kernel's terms: a camera captures frames, and frames are output to an encoder.
  enum class Side { capture, output };

  /// Changes nothing in the device.
  Queue(const Device& device, Side side);
  /// Stops, if it was started.
  ~Queue();

  /// For the requests that have no method here.
  v4l2_buf_type type() const { return type_; }
  bool multiplanar() const { return V4L2_TYPE_IS_MULTIPLANAR(type_); }

  std::vector<uint32_t> fourccs() const;
  Format format() const;
  /// Returns the format that the driver chose, which may differ in every field.
  Format set_format(const Format& wanted);

  /// Replaces the buffers. Returns how many there now are, which may be more or fewer.
  int request(v4l2_memory memory, int count);

  /// These two are for V4L2_MEMORY_MMAP.
  Slot query(int index) const;
  Descriptor export_plane(int index, int plane) const;

  /// Whether the driver can use this memory. The buffer then stays prepared until it is queued.
  bool prepare(const Slot& slot) const;

  /// The buffer is the driver's until dequeue() returns it, or stop().
  void enqueue(const Slot& slot) const;

  /// Nothing if no buffer is ready, or the last one has been taken.
  std::optional<Slot> dequeue() const;

  void start();
  void stop() noexcept;

 private:
  /// Makes an ioctl that takes a v4l2_buffer, and updates `slot` from it. Returns 0, or errno.
  int buffer_ioctl(unsigned long request, Slot& slot) const;

  const Device& device_;
  v4l2_buf_type type_;
  v4l2_memory memory_ = V4L2_MEMORY_MMAP;
  int plane_count_ = max_planes;  ///< Until a format is set; the kernel accepts spare planes.
  bool started_ = false;
};

}  // namespace fl::v4l2
