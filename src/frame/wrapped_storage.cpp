#include "frame/wrapped_storage.hpp"

#include "base/error.hpp"

namespace fl {
namespace {

void require_in(Place place, const uint8_t* address, const char* what, int plane) {
  const MemoryLocation real = locate(address);
  // Calling pinned or managed memory pageable only forgoes some speed.
  const bool harmless = place.memory == Memory::host && real.memory != Memory::device;
  if (real.memory != place.memory && !harmless) {
    fail(Fault::argument, "{} {} ({}) was said to be in {} memory, but CUDA finds {}{}", what,
         plane, static_cast<const void*>(address), name_of(place.memory),
         real.memory == Memory::host ? "pageable or unallocated memory"
                                     : fmt::format("{} memory", name_of(real.memory)),
         place.memory == Memory::pinned && real.memory == Memory::host ? "; pin it first" : "");
  }
  if (real.memory == Memory::device && real.ordinal != place.gpu->ordinal()) {
    fail(Fault::argument, "{} {} was said to be on GPU {}, but is on GPU {}", what, plane,
         place.gpu->ordinal(), real.ordinal);
  }
}

Planes checked_planes(const ImageSpec& spec, Place place, Planes planes) {
  if (planes[0].pitch == 0 && spec.format->samples.rows_run_on(spec.size.width)) {
    fail(Fault::argument,
         "without padding, rows of {} start in the middle of a byte or a group, which a frame's "
         "cannot; give their pitch if they are padded, or else push the pointer to a recorder",
         describe(spec));
  }
  if (!planes[1].data) planes = Layout::pitched(spec, planes[0].pitch).planes_at(planes[0].data);
  for (int i = 0; i < spec.format->planes; ++i) {
    Plane& plane = planes[i];
    const auto [row_bytes, rows] = spec.extent(i);
    if (plane.pitch == 0) plane.pitch = row_bytes;
    validate_pitch(spec, i, plane.pitch);
    require_in(place, plane.data, "plane", i);
    require_in(place, plane.row(rows - 1) + row_bytes - 1, "the end of plane", i);
  }
  return planes;
}

/// The caller's managed memory counts as the GPU's alone if the host cannot touch it safely.
Place safe_place(Place place, const Planes& planes) {
  const MemoryLocation real = locate(planes[0].data);
  if (real.memory != Memory::managed) return place;
  Gpu& gpu = place.gpu ? *place.gpu : open_gpu(real.ordinal);
  return gpu.shares_managed_memory() ? place : Place{Memory::device, &gpu};
}

}  // namespace

WrappedStorage::WrappedStorage(const ImageSpec& spec, Place place, const Planes& given)
    : Storage(safe_place(place, given), checked_planes(spec, place, given)) {
  for (int i = 0; i < spec.format->planes && place.memory == Memory::pinned; ++i) {
    pins_[i] = Pin::covering((*fixed_planes())[i].data);
  }
}

WrappedStorage::~WrappedStorage() {
  pins_ = {};  // The callback may free the memory.
  if (release_) release_(user_);
}

}  // namespace fl
