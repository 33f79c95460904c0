#include "encode/v4l2/jetson/surfaces.hpp"

#include <nvbufsurface.h>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "encode/v4l2/jetson/library.hpp"
#include "interop/cuda/storages.hpp"
#include "interop/egl_display.hpp"

namespace fl::v4l2::jetson {
namespace {

constexpr int every_plane = -1;

struct Functions {
  Functions() {
    const Library library("libnvbufsurface.so");
    library.find("NvBufSurfaceAllocate", allocate);
    library.find("NvBufSurfaceDestroy", destroy);
    library.find("NvBufSurfaceMap", map);
    library.find("NvBufSurfaceUnMap", unmap);
    library.find("NvBufSurfaceSyncForDevice", sync_for_device);
    library.find("NvBufSurfaceMapEglImage", map_image);
    library.find("NvBufSurfaceUnMapEglImage", unmap_image);
  }

  decltype(&NvBufSurfaceAllocate) allocate;
  decltype(&NvBufSurfaceDestroy) destroy;
  decltype(&NvBufSurfaceMap) map;
  decltype(&NvBufSurfaceUnMap) unmap;
  decltype(&NvBufSurfaceSyncForDevice) sync_for_device;
  decltype(&NvBufSurfaceMapEglImage) map_image;
  decltype(&NvBufSurfaceUnMapEglImage) unmap_image;
};

const Functions& nvidia() {
  static const Functions functions;
  return functions;
}

/// The encoder takes the stream's colour tags from this.
NvBufSurfaceColorFormat colour_format(const ImageSpec& spec) {
  const bool full = spec.colour.range == Range::full;
  const bool bt709 = spec.colour.matrix == Matrix::bt709;
  if (spec.format->samples.bits > 8) {
    if (bt709) return full ? NVBUF_COLOR_FORMAT_NV12_10LE_709_ER : NVBUF_COLOR_FORMAT_NV12_10LE_709;
    return full ? NVBUF_COLOR_FORMAT_NV12_10LE_ER : NVBUF_COLOR_FORMAT_NV12_10LE;
  }
  if (bt709) return full ? NVBUF_COLOR_FORMAT_NV12_709_ER : NVBUF_COLOR_FORMAT_NV12_709;
  return full ? NVBUF_COLOR_FORMAT_NV12_ER : NVBUF_COLOR_FORMAT_NV12;
}

class Surface : Immovable {
 public:
  explicit Surface(const ImageSpec& spec) {
    NvBufSurfaceAllocateParams wanted{};
    wanted.params.width = spec.size.width;
    wanted.params.height = spec.size.height;
    wanted.params.colorFormat = colour_format(spec);
    wanted.params.layout = NVBUF_LAYOUT_PITCH;
    wanted.params.memType = NVBUF_MEM_SURFACE_ARRAY;
    wanted.memtag = NvBufSurfaceTag_VIDEO_ENC;
    if (nvidia().allocate(&batch_, 1, &wanted) != 0) {
      fail(Fault::memory, "could not allocate an NvBufSurface of {}", describe(spec));
    }
    batch_->numFilled = 1;
  }

  ~Surface() {
    if (mapped_) nvidia().unmap(batch_, 0, every_plane);
    if (has_image_) nvidia().unmap_image(batch_, 0);
    nvidia().destroy(batch_);
  }

  size_t pitch(int plane) const { return only().planeParams.pitch[plane]; }

  /// The plug-in finds the planes from the descriptor, so both planes have the same dma-buf.
  Slot slot(int index) const {
    Slot slot{.index = index};
    for (int i = 0; i < 2; ++i) {
      slot.planes[i] = {.used = only().planeParams.pitch[i] * only().planeParams.height[i],
                        .dma_buf = static_cast<int>(only().bufferDesc)};
    }
    return slot;
  }

  Planes map() {
    mapped_ = nvidia().map(batch_, 0, every_plane, NVBUF_MAP_READ_WRITE) == 0;
    if (!mapped_) fail(Fault::memory, "could not map an NvBufSurface for the CPU");
    Planes planes{};
    for (int i = 0; i < 2; ++i) {
      planes[i] = {static_cast<uint8_t*>(only().mappedAddr.addr[i]), pitch(i)};
    }
    return planes;
  }

  void publish_cpu_writes() {
    if (nvidia().sync_for_device(batch_, 0, every_plane) != 0) {
      fail(Fault::io, "could not synchronise an NvBufSurface");
    }
  }

  void* make_image() {
    has_image_ = nvidia().map_image(batch_, 0) == 0;
    if (!has_image_) {
      fail(Fault::unavailable,
           "EGL makes no image of an NvBufSurface; unset DISPLAY if it names a remote or missing "
           "screen, or develop on the CPU");
    }
    return only().mappedAddr.eglImage;
  }

 private:
  const NvBufSurfaceParams& only() const { return batch_->surfaceList[0]; }

  NvBufSurface* batch_ = nullptr;
  bool mapped_ = false;
  bool has_image_ = false;
  Counted counted_{allocations};
};

class CpuSurface final : public Storage {
 public:
  explicit CpuSurface(std::unique_ptr<Surface> surface)
      : Storage({}, surface->map()), surface_(std::move(surface)) {}

  /// The encoder only reads, so the CPU's cache needs no sync before a read.
  void unmap(const Use& use) override {
    if (use.mode != Mode::read) surface_->publish_cpu_writes();
  }

 private:
  std::unique_ptr<Surface> surface_;
  Counted counted_{registrations};
};

class GpuSurface final : public Storage {
 public:
  GpuSurface(std::unique_ptr<Surface> surface, std::unique_ptr<Storage> shared)
      : Storage(shared->place(), shared->fixed_planes()),
        surface_(std::move(surface)),
        shared_(std::move(shared)) {}

 private:
  std::unique_ptr<Surface> surface_;
  /// Declared last, so that CUDA unregisters the image before the surface is destroyed.
  std::unique_ptr<Storage> shared_;
};

}  // namespace

Inputs allocate_shared_surfaces(const InputRequest& request, ShareImage share) {
  const bool on_gpu = request.gpu && share;
  Inputs inputs{.origin = on_gpu ? "NvBufSurfaces that CUDA writes" : "NvBufSurfaces"};
  for (int index = 0; index < request.count; ++index) {
    auto surface = std::make_unique<Surface>(request.spec);
    inputs.slots.push_back(surface->slot(index));
    if (!on_gpu) {
      inputs.storages.push_back(std::make_unique<CpuSurface>(std::move(surface)));
      continue;
    }
    const gl::Content content{.spec = request.spec, .chroma_pitch = surface->pitch(1)};
    std::unique_ptr<Storage> shared = share(surface->make_image(), content, *request.gpu);
    inputs.storages.push_back(std::make_unique<GpuSurface>(std::move(surface), std::move(shared)));
  }
  return inputs;
}

Inputs allocate_surfaces(const InputRequest& request) {
  if constexpr (FRAMELANE_HAS_CUDA && FRAMELANE_HAS_OPENGL) {
    if (request.gpu) gl::initialise_default_display();
    return allocate_shared_surfaces(request, cuda::private_egl_storage);
  }
  return allocate_shared_surfaces(request, nullptr);
}

}  // namespace fl::v4l2::jetson
