#include "encode/v4l2/dma_buf_inputs.hpp"

#include <optional>

#include "base/error.hpp"
#include "v4l2/dma_buf.hpp"

namespace fl::v4l2 {
namespace {

/// `make(index, plane)` gives a dma-buf, or none.
template <class Make>
std::optional<Inputs> gather(const InputRequest& request, std::string origin, Make make) {
  Inputs inputs{.origin = std::move(origin)};
  for (int index = 0; index < request.count; ++index) {
    Slot& slot = inputs.slots.emplace_back(Slot{.index = index});
    std::vector<Descriptor> dma_bufs;
    for (int plane = 0; plane < request.format.plane_count; ++plane) {
      const Descriptor& dma_buf = dma_bufs.emplace_back(make(index, plane));
      if (!dma_buf) return std::nullopt;
      const uint32_t bytes = request.format.planes[plane].bytes;
      slot.planes[plane] = {.length = bytes, .used = bytes, .dma_buf = dma_buf.get()};
    }
    inputs.storages.push_back(dma_buf_storage(std::move(dma_bufs), request.format, request.spec));
  }
  return inputs;
}

/// Many devices need contiguous memory, or low addresses, and only a trial import shows that.
bool can_import(Queue& queue, const Slot& slot) {
  queue.request(V4L2_MEMORY_DMABUF, 1);
  const bool prepared = queue.prepare(slot);
  queue.request(V4L2_MEMORY_DMABUF, 0);
  return prepared;
}

}  // namespace

Inputs allocate_dma_bufs(const InputRequest& request) {
  Queue& queue = request.queue;
  for (const char* heap : {"linux,cma", "system"}) {
    std::optional<Inputs> inputs = gather(
        request, fmt::format("dma-bufs from the {} heap", heap),
        [&](int, int plane) { return allocate_dma_buf(heap, request.format.planes[plane].bytes); });
    if (inputs && can_import(queue, inputs->slots[0])) return *std::move(inputs);
  }

  if (const int given = queue.request(V4L2_MEMORY_MMAP, request.count); given < request.count) {
    fail(Fault::memory, "the driver has room for {} frames of {}, and {} are needed", given,
         describe(request.spec), request.count);
  }
  std::optional<Inputs> inputs =
      gather(request, "dma-bufs that the driver exports",
             [&](int index, int plane) { return queue.export_plane(index, plane); });
  queue.request(V4L2_MEMORY_MMAP, 0);  // The memory lives on, for as long as its dma-bufs.
  return std::move(inputs).value();
}

}  // namespace fl::v4l2
