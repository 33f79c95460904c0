#include "capture/driver_frames.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fl {

std::optional<Pool> PersistentPool::fitting(const SourceInfo& info, size_t pitch, size_t bytes,
                                            int count) {
  const std::tuple wanted(info.spec, pitch, bytes, count);
  if (wanted == made_for_) return pool_;
  Layout layout = Layout::pitched(info.spec, pitch);
  if (bytes > layout.bytes()) {
    if (info.spec.format->planes > 1) return std::nullopt;
    const Size padded{static_cast<int>(pitch), static_cast<int>((bytes + pitch - 1) / pitch)};
    layout = Layout::continuous({&find_format("u8"), padded});
  }
  pool_ = Pool(info.spec, info.place, layout, count);
  made_for_ = wanted;
  return pool_;
}

std::optional<DriverFrames::VacantSlot> DriverFrames::next_vacant(Deadline deadline) {
  if (queued_ == slots_.size()) return std::nullopt;
  std::optional<Frame> frame = pool_.try_acquire(queued_ == 0 ? deadline : Deadline::after_ms(0));
  if (!frame) return std::nullopt;

  const Buffer* const buffer = frame->buffer().get();
  const auto slot = std::ranges::min_element(slots_, {}, [&](const Slot& each) {
    return std::tuple(each.frame.has_value(), each.last_buffer != buffer,
                      each.last_buffer != nullptr);
  });
  *slot = {buffer, std::move(frame)};
  ++queued_;
  return VacantSlot{static_cast<size_t>(slot - slots_.begin()), *buffer->storage->fixed_planes()};
}

Frame DriverFrames::take_back(size_t slot) {
  if (slot >= slots_.size() || !slots_[slot].frame) {
    fail(Fault::io, "the driver returned buffer {}, which it had not been given", slot);
  }
  --queued_;
  return *std::exchange(slots_[slot].frame, std::nullopt);
}

}  // namespace fl
