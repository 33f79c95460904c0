#include "frame/copy.hpp"

#include <cstring>

#include "base/error.hpp"
#include "frame/access.hpp"

namespace fl {

void copy_on(Stream stream, const Frame& source, const Frame& target) {
  Transfer transfer(source, target, stream, true);
  copy_image(transfer.source(), transfer.target(), stream);
  transfer.close();
}

void copy(const Frame& source, const Frame& target, StreamChoice stream) {
  if (!source.spec().same_shape(target.spec())) {
    fail(Fault::argument, "cannot copy {} into {}; a copy keeps the size and the format",
         describe(source.spec()), describe(target.spec()));
  }
  if (Gpu* const gpu = gpu_holding(source.place(), target.place())) {
    const WorkStream work(*gpu, stream);
    copy_on(work.get(), source, target);
    work.finish();
  } else {
    copy_on(Stream{}, source, target);
  }
}

Frame continuous(const Frame& frame, Memory memory, StreamChoice stream) {
  const Place from = frame.place();
  const std::optional<Planes>& planes = frame.buffer()->storage->fixed_planes();
  const bool there =
      from.memory == memory || (from.memory == Memory::pinned && memory == Memory::host);
  if (there && planes && frame.image_in(*planes).continuous()) return frame;

  Gpu* const gpu = memory == Memory::host ? nullptr : from.gpu ? from.gpu : &open_gpu(0);
  Frame packed = Frame::allocate(frame.spec(), {memory, gpu}, Layout::continuous(frame.spec()));
  copy(frame, packed, stream);
  return packed;
}

void copy_image(const Image& source, const Image& target, Stream stream) {
  const ImageSpec& spec = source.spec;
  if (source.continuous() && target.continuous()) {
    copy_plane(source.planes[0], target.planes[0], {Layout::continuous(spec).bytes(), 1}, stream);
    return;
  }
  for (int i = 0; i < spec.format->planes; ++i) {
    copy_plane(source.planes[i], target.planes[i], spec.extent(i), stream);
  }
}

void copy_plane(Plane from, Plane to, PlaneExtent extent, Stream stream) {
  if (from.pitch == extent.row_bytes && to.pitch == extent.row_bytes) {
    extent = {extent.row_bytes * extent.rows, 1};
  }
  if (stream.is_host()) {
    for (int y = 0; y < extent.rows; ++y) std::memcpy(to.row(y), from.row(y), extent.row_bytes);
  } else {
    stream.gpu->copy(from, to, extent, stream.handle);
  }
}

Gpu* gpu_holding(Place source, Place target) {
  if (target.on_gpu()) return target.gpu;
  return source.on_gpu() ? source.gpu : nullptr;
}

}  // namespace fl
