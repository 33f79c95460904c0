#pragma once

#include <cstddef>
#include <cstdint>

namespace fl::compute {

/// Deals arrays out of one block of scratch memory. With no block it only measures, so that one
/// routine both sizes a block and lays it out.
class Arena {
 public:
  explicit Arena(uint8_t* block = nullptr) : block_(block) {}

  /// Null while measuring. Each array starts at a multiple of 256 bytes from the block's start.
  template <class T>
  T* take(size_t count) {
    constexpr size_t alignment = 256;
    const size_t start = (used_ + alignment - 1) / alignment * alignment;
    used_ = start + count * sizeof(T);
    return block_ ? reinterpret_cast<T*>(block_ + start) : nullptr;
  }

  size_t used() const { return used_; }

 private:
  uint8_t* block_;
  size_t used_ = 0;
};

}  // namespace fl::compute
