#include "frame/storage.hpp"

#include <new>

#include "base/counters.hpp"
#include "base/error.hpp"

namespace fl {
namespace {

class OwnedStorage final : public Storage {
 public:
  OwnedStorage(const Layout& layout, Place place)
      : Storage(place, layout.planes_at(allocate(layout.bytes(), place))) {}

  ~OwnedStorage() override {
    uint8_t* const data = fixed_planes()->front().data;
    if (place().memory == Memory::host) {
      ::operator delete(data, cache_line);
    } else {
      place().gpu->free(place().memory, data);
    }
  }

 private:
  static constexpr std::align_val_t cache_line{64};

  static uint8_t* allocate(size_t bytes, Place place) {
    void* const data = place.memory == Memory::host
                           ? ::operator new(bytes, cache_line, std::nothrow)
                           : place.gpu->allocate(place.memory, bytes);
    if (!data) fail(Fault::memory, "could not allocate {} bytes of host memory", bytes);
    return static_cast<uint8_t*>(data);
  }

  Counted counted_{allocations};
};

}  // namespace

std::unique_ptr<Storage> allocate_storage(const Layout& layout, Place place) {
  return std::make_unique<OwnedStorage>(layout, place);
}

}  // namespace fl
