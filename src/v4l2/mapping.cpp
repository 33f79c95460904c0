#include "v4l2/mapping.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/posix.hpp"

namespace fl::v4l2 {

Mapping::Mapping(int descriptor, size_t bytes, size_t offset) {
  void* const data = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                            static_cast<off_t>(offset));
  if (data == MAP_FAILED) {
    fail(Fault::memory, "could not map a driver's buffer of {} bytes: {}", bytes,
         last_system_error());
  }
  bytes_ = {static_cast<uint8_t*>(data), bytes};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

}  // namespace fl::v4l2
