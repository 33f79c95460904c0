#include "v4l2/queue.hpp"

#include <fcntl.h>

#include <cerrno>

#include "base/error.hpp"
#include "format/frame_rate.hpp"

namespace fl::v4l2 {
namespace {

v4l2_buf_type type_of(const Device& device, Queue::Side side) {
  if (side == Queue::Side::capture) {
    return device.offers(V4L2_CAP_VIDEO_CAPTURE_MPLANE | V4L2_CAP_VIDEO_M2M_MPLANE)
               ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
               : V4L2_BUF_TYPE_VIDEO_CAPTURE;
  }
  return device.offers(V4L2_CAP_VIDEO_OUTPUT_MPLANE | V4L2_CAP_VIDEO_M2M_MPLANE)
             ? V4L2_BUF_TYPE_VIDEO_OUTPUT_MPLANE
             : V4L2_BUF_TYPE_VIDEO_OUTPUT;
}

// The kernel's single and multi-planar structs have the same names for the fields that they share.

template <class Pixels>
void write_picture(const Format& format, Pixels& pixels) {
  pixels.pixelformat = format.fourcc;
  pixels.width = format.size.width;
  pixels.height = format.size.height;
  pixels.field = format.field;
  pixels.colorspace = format.colorspace;
  pixels.ycbcr_enc = format.ycbcr_encoding;
  pixels.quantization = format.quantization;
  pixels.xfer_func = format.transfer;
}

template <class Pixels>
Format read_picture(const Pixels& pixels) {
  return {.fourcc = pixels.pixelformat,
          .size = {static_cast<int>(pixels.width), static_cast<int>(pixels.height)},
          .field = pixels.field,
          .colorspace = pixels.colorspace,
          .ycbcr_encoding = pixels.ycbcr_enc,
          .quantization = pixels.quantization,
          .transfer = pixels.xfer_func};
}

template <class KernelPlane>
void write_plane(const Slot::Plane& plane, v4l2_memory memory, KernelPlane& kernel) {
  kernel.length = plane.length;
  kernel.bytesused = plane.used;
  if (memory == V4L2_MEMORY_USERPTR) kernel.m.userptr = reinterpret_cast<uintptr_t>(plane.address);
  if (memory == V4L2_MEMORY_DMABUF) kernel.m.fd = plane.dma_buf;
}

template <class KernelPlane>
Slot::Plane read_plane(const KernelPlane& kernel, v4l2_memory memory, uint32_t map_offset) {
  Slot::Plane plane{.length = kernel.length, .used = kernel.bytesused};
  if (memory == V4L2_MEMORY_MMAP) plane.map_offset = map_offset;
  if (memory == V4L2_MEMORY_USERPTR) plane.address = reinterpret_cast<void*>(kernel.m.userptr);
  if (memory == V4L2_MEMORY_DMABUF) plane.dma_buf = kernel.m.fd;
  return plane;
}

v4l2_format to_kernel(const Format& format, v4l2_buf_type type) {
  v4l2_format kernel{};
  kernel.type = type;
  if (V4L2_TYPE_IS_MULTIPLANAR(type)) {
    write_picture(format, kernel.fmt.pix_mp);
    kernel.fmt.pix_mp.num_planes = format.plane_count;
    for (int i = 0; i < format.plane_count; ++i) {
      kernel.fmt.pix_mp.plane_fmt[i].bytesperline = format.planes[i].pitch;
      kernel.fmt.pix_mp.plane_fmt[i].sizeimage = format.planes[i].bytes;
    }
  } else {
    write_picture(format, kernel.fmt.pix);
    kernel.fmt.pix.priv = V4L2_PIX_FMT_PRIV_MAGIC;  // Without it the colour fields are ignored.
    kernel.fmt.pix.bytesperline = format.planes[0].pitch;
    kernel.fmt.pix.sizeimage = format.planes[0].bytes;
  }
  return kernel;
}

Format from_kernel(const v4l2_format& kernel) {
  if (!V4L2_TYPE_IS_MULTIPLANAR(kernel.type)) {
    Format format = read_picture(kernel.fmt.pix);
    format.planes[0] = {kernel.fmt.pix.bytesperline, kernel.fmt.pix.sizeimage};
    return format;
  }
  const v4l2_pix_format_mplane& pixels = kernel.fmt.pix_mp;
  Format format = read_picture(pixels);
  format.plane_count = pixels.num_planes;
  if (format.plane_count > max_planes) {
    fail(Fault::unavailable, "the format {} has {} planes, and at most {} can be used",
         name_of_fourcc(format.fourcc), format.plane_count, max_planes);
  }
  for (int i = 0; i < format.plane_count; ++i) {
    format.planes[i] = {pixels.plane_fmt[i].bytesperline, pixels.plane_fmt[i].sizeimage};
  }
  return format;
}

}  // namespace

std::string name_of_fourcc(uint32_t fourcc) {
  std::string name;
  for (int i = 0; i < 4; ++i) name += static_cast<char>(fourcc >> (8 * i) & 0x7f);
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

Queue::Queue(const Device& device, Side side) : device_(device), type_(type_of(device, side)) {}

Queue::~Queue() {
  stop();
}

std::vector<uint32_t> Queue::fourccs() const {
  std::vector<uint32_t> all;
  for (;;) {
    v4l2_fmtdesc entry{};
    entry.index = all.size();
    entry.type = type_;
    if (device_.attempt(VIDIOC_ENUM_FMT, &entry) != 0) return all;
    all.push_back(entry.pixelformat);
  }
}

Format Queue::format() const {
  v4l2_format kernel{};
  kernel.type = type_;
  device_.require(VIDIOC_G_FMT, &kernel, "report its format");
  return from_kernel(kernel);
}

Format Queue::set_format(const Format& wanted) {
  v4l2_format kernel = to_kernel(wanted, type_);
  device_.require(VIDIOC_S_FMT, &kernel,
                  fmt::format("take the format {}x{} {}", wanted.size.width, wanted.size.height,
                              name_of_fourcc(wanted.fourcc)));
  const Format given = from_kernel(kernel);
  plane_count_ = given.plane_count;
  return given;
}

int Queue::request(v4l2_memory memory, int count) {
  v4l2_requestbuffers buffers{};
  buffers.count = count;
  buffers.type = type_;
  buffers.memory = memory;
  device_.require(VIDIOC_REQBUFS, &buffers,
                  count > 0 ? fmt::format("set up {} buffers", count) : "give up its buffers");
  memory_ = memory;
  return static_cast<int>(buffers.count);
}

Slot Queue::query(int index) const {
  Slot slot{.index = index};
  if (const int error = buffer_ioctl(VIDIOC_QUERYBUF, slot))
    device_.refuse("locate a buffer", error);
  return slot;
}

Descriptor Queue::export_plane(int index, int plane) const {
  v4l2_exportbuffer exported{};
  exported.type = type_;
  exported.index = index;
  exported.plane = plane;
  exported.flags = O_RDWR | O_CLOEXEC;
  device_.require(VIDIOC_EXPBUF, &exported, "export a buffer as a dma-buf");
  return Descriptor(exported.fd);
}

bool Queue::prepare(const Slot& slot) const {
  Slot answer = slot;
  return buffer_ioctl(VIDIOC_PREPARE_BUF, answer) == 0;
}

void Queue::enqueue(const Slot& slot) const {
  Slot answer = slot;
  if (const int error = buffer_ioctl(VIDIOC_QBUF, answer)) device_.refuse("take a buffer", error);
}

std::optional<Slot> Queue::dequeue() const {
  Slot slot;
  const int error = buffer_ioctl(VIDIOC_DQBUF, slot);
  if (error == EAGAIN || error == EPIPE) return std::nullopt;
  if (error != 0) device_.refuse("give back a buffer", error);
  return slot;
}

void Queue::start() {
  device_.require(VIDIOC_STREAMON, &type_, "start streaming");
  started_ = true;
}

void Queue::stop() noexcept {
  if (std::exchange(started_, false)) device_.attempt(VIDIOC_STREAMOFF, &type_);
}

int Queue::buffer_ioctl(unsigned long request, Slot& slot) const {
  std::array<v4l2_plane, max_planes> planes{};
  v4l2_buffer buffer{};
  buffer.index = slot.index;
  buffer.type = type_;
  buffer.memory = memory_;
  buffer.flags = slot.flags;
  buffer.field = V4L2_FIELD_NONE;
  buffer.timestamp.tv_sec = slot.timestamp / nanoseconds_per_second;
  buffer.timestamp.tv_usec = slot.timestamp % nanoseconds_per_second / 1000;
  if (multiplanar()) {
    buffer.length = plane_count_;
    buffer.m.planes = planes.data();
    for (int i = 0; i < plane_count_; ++i) {
      write_plane(slot.planes[i], memory_, planes[i]);
      planes[i].data_offset = slot.planes[i].data_offset;
    }
  } else {
    write_plane(slot.planes[0], memory_, buffer);
  }

  if (const int error = device_.attempt(request, &buffer)) return error;

  slot.index = static_cast<int>(buffer.index);
  slot.flags = buffer.flags;
  slot.sequence = buffer.sequence;
  slot.timestamp =
      buffer.timestamp.tv_sec * nanoseconds_per_second + buffer.timestamp.tv_usec * 1000;
  if (multiplanar()) {
    for (int i = 0; i < plane_count_; ++i) {
      slot.planes[i] = read_plane(planes[i], memory_, planes[i].m.mem_offset);
      slot.planes[i].data_offset = planes[i].data_offset;
    }
  } else {
    slot.planes[0] = read_plane(buffer, memory_, buffer.m.offset);
  }
  return 0;
}

}  // namespace fl::v4l2
