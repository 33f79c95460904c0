#include "develop/check/excerpt_queue.hpp"

#include <algorithm>

#include "develop/check/excerpt.hpp"
#include "develop/check/pinned_block.hpp"
#include "develop/cuda/excerpt.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

constexpr size_t slot_bytes = Excerpt::max_samples * sizeof(uint16_t);

class PartOfBlock final : public Storage {
 public:
  PartOfBlock(Gpu& gpu, const std::shared_ptr<uint8_t>& block, size_t offset)
      : Storage({Memory::pinned, &gpu}, Planes{Plane{block.get() + offset, slot_bytes}}),
        block_(block) {}

 private:
  std::shared_ptr<uint8_t> block_;
};

uint16_t* words_in(const Access& access) {
  return reinterpret_cast<uint16_t*>(access.image().planes[0].data);
}

}  // namespace

void ExcerptQueue::prepare(Gpu& gpu) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(prepared_, &gpu) != prepared_.end()) return;
  const ImageSpec spec{&find_format("u16"), {Excerpt::max_samples, 1}};
  const std::shared_ptr<uint8_t> block = borrow_pinned_block(gpu);
  const WorkStream stream(gpu);
  Slots slots;
  for (size_t offset = 0; offset + slot_bytes <= pinned_block_bytes; offset += slot_bytes) {
    slots.push_back({Frame(spec, std::make_unique<PartOfBlock>(gpu, block, offset))});
    // The first access creates the slot's GPU event, so that the frame path need not.
    Access(slots.back().buffer, Mode::write, stream.get()).close();
  }
  prepared_.push_back(&gpu);
  free_.splice(free_.end(), slots);
}

bool ExcerptQueue::submit(const Excerpt& excerpt, const ExcerptInfo& info, Stream stream) {
  prepare(*stream.gpu);
  Slots taken;
  std::unique_lock lock(mutex_);
  const auto slot = std::ranges::find(free_, stream.gpu,
                                      [](const Slot& free) { return free.buffer.place().gpu; });
  if (slot == free_.end()) return false;
  taken.splice(taken.end(), free_, slot);
  lock.unlock();  // A launch blocks when its stream's queue is full.
  try {
    Access access(slot->buffer, Mode::write, stream);
    if constexpr (FRAMELANE_HAS_CUDA) cuda::copy_excerpt(excerpt, words_in(access), stream);
    access.close();
  } catch (...) {
    lock.lock();
    free_.splice(free_.end(), taken);
    throw;
  }
  slot->info = info;
  slot->samples = excerpt.samples();
  lock.lock();
  in_flight_.splice(in_flight_.end(), taken);
  ++unjudged_;
  return true;
}

ExcerptQueue::Slots ExcerptQueue::take_arrived(Scope scope) {
  Slots arrived;
  const std::lock_guard lock(mutex_);
  for (auto next = in_flight_.begin(); next != in_flight_.end();) {
    const auto slot = next++;
    if (slot->buffer.buffer()->timeline.idle()) {
      arrived.splice(arrived.end(), in_flight_, slot);
    } else if (scope == Scope::oldest) {
      break;
    }
  }
  return arrived;
}

void ExcerptQueue::collect(Scope scope, const Judge& judge) {
  Slots arrived = take_arrived(scope);
  for (const Slot& slot : arrived) {
    try {
      const Access access(slot.buffer, Mode::read);
      judge(slot.info, {words_in(access), slot.samples});
    } catch (const std::exception&) {
      // The GPU has failed or memory has run out, which the frames' own calls report.
    }
  }
  const std::lock_guard lock(mutex_);
  unjudged_ -= static_cast<int>(arrived.size());
  free_.splice(free_.end(), arrived);
}

}  // namespace fl
