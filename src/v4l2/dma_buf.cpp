#include "v4l2/dma_buf.hpp"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "v4l2/mapping.hpp"

namespace fl::v4l2 {
namespace {

class DmaBufStorage final : public Storage {
 public:
  DmaBufStorage(std::vector<Descriptor> dma_bufs, std::vector<Mapping> mappings,
                const Planes& planes)
      : Storage({}, planes), dma_bufs_(std::move(dma_bufs)), mappings_(std::move(mappings)) {}

  Planes map(const Use& use) override {
    synchronise(DMA_BUF_SYNC_START, use.mode);
    return Storage::map(use);
  }

  void unmap(const Use& use) override { synchronise(DMA_BUF_SYNC_END, use.mode); }

 private:
  void synchronise(uint64_t edge, Mode mode) const {
    const dma_buf_sync request{edge | (mode == Mode::write ? 0 : DMA_BUF_SYNC_READ) |
                               (mode == Mode::read ? 0 : DMA_BUF_SYNC_WRITE)};
    for (const Descriptor& dma_buf : dma_bufs_) {
      while (::ioctl(dma_buf.get(), DMA_BUF_IOCTL_SYNC, &request) < 0) {
        if (errno == EINTR || errno == EAGAIN) continue;
        fail(Fault::io, "could not synchronise a dma-buf: {}", last_system_error());
      }
    }
  }

  std::vector<Descriptor> dma_bufs_;
  std::vector<Mapping> mappings_;
  Counted allocated_{allocations};
  Counted mapped_{registrations};
};

}  // namespace

Descriptor allocate_dma_buf(const std::string& heap, size_t bytes) {
  const Descriptor source(::open(("/dev/dma_heap/" + heap).c_str(), O_RDONLY | O_CLOEXEC));
  dma_heap_allocation_data request{};
  request.len = bytes;
  request.fd_flags = O_RDWR | O_CLOEXEC;
  if (!source || ::ioctl(source.get(), DMA_HEAP_IOCTL_ALLOC, &request) < 0) return Descriptor();
  return Descriptor(static_cast<int>(request.fd));
}

Planes planes_in(const std::vector<std::span<uint8_t>>& buffers, const Format& format,
                 const ImageSpec& spec) {
  Planes planes{};
  size_t offset = 0;
  for (int i = 0; i < spec.format->planes; ++i) {
    // Planes that share a buffer follow one another at the driver's height, not the picture's.
    const bool own_buffer = i < format.plane_count;
    const std::span<uint8_t> buffer = buffers.at(own_buffer ? i : 0);
    const size_t pitch =
        own_buffer ? format.planes[i].pitch : format.planes[0].pitch / (spec.format->planes - 1);
    const size_t rows = i == 0 ? format.size.height : format.size.height / 2;
    if (own_buffer) offset = 0;
    if (pitch < spec.extent(i).row_bytes || offset + pitch * rows > buffer.size()) {
      fail(Fault::unavailable, "the driver's {} bytes with a pitch of {} cannot hold {}",
           buffer.size(), pitch, describe(spec));
    }
    planes[i] = {buffer.data() + offset, pitch};
    offset += pitch * rows;
  }
  return planes;
}

std::unique_ptr<Storage> dma_buf_storage(std::vector<Descriptor> dma_bufs, const Format& format,
                                         const ImageSpec& spec) {
  std::vector<Mapping> mappings;
  std::vector<std::span<uint8_t>> buffers;
  buffers.reserve(dma_bufs.size());
  for (size_t i = 0; i < dma_bufs.size(); ++i) {
    buffers.push_back(mappings.emplace_back(dma_bufs[i].get(), format.planes[i].bytes).bytes());
  }
  const Planes planes = planes_in(buffers, format, spec);
  return std::make_unique<DmaBufStorage>(std::move(dma_bufs), std::move(mappings), planes);
}

}  // namespace fl::v4l2
