#include "frame/pin.hpp"

#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace fl {
namespace {

struct Registry {
  struct Entry {
    const uint8_t* start;
    std::weak_ptr<Pin> pin;
  };
  std::mutex mutex;
  std::map<const uint8_t*, Entry> by_last_byte;
};

}  // namespace

Pin::Pin(Gpu& gpu, std::span<uint8_t> memory) : gpu_(gpu), memory_(memory) {
  gpu_.lock_pages(memory.data(), memory.size());
}

Pin::~Pin() {
  auto& registry = immortal<Registry>();
  {
    const std::lock_guard lock(registry.mutex);
    registry.by_last_byte.erase(&memory_.back());
  }
  gpu_.unlock_pages(memory_.data());
}

std::shared_ptr<Pin> Pin::create(Gpu& gpu, std::span<uint8_t> memory) {
  if (memory.empty()) fail(Fault::argument, "0 bytes cannot be page-locked");
  if (const Memory kind = locate(memory.data()).memory; kind != Memory::host) {
    fail(Fault::argument, "only pageable memory can be page-locked, and {} is already {} memory",
         static_cast<const void*>(memory.data()), name_of(kind));
  }
  std::shared_ptr<Pin> pin(new Pin(gpu, memory));
  auto& registry = immortal<Registry>();
  const std::lock_guard lock(registry.mutex);
  registry.by_last_byte[&memory.back()] = {memory.data(), pin};
  return pin;
}

std::shared_ptr<Pin> Pin::covering(const uint8_t* address) {
  auto& registry = immortal<Registry>();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.by_last_byte.lower_bound(address);
  if (found == registry.by_last_byte.end() || std::less()(address, found->second.start))
    return nullptr;
  return found->second.pin.lock();
}

}  // namespace fl
