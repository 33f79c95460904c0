#pragma once

#include <cstdint>
#include <type_traits>

#include "format/image.hpp"

namespace fl::cuda {

/// A plane of an image, moved in words where its alignment allows and byte by byte elsewhere.
template <bool Regular>
class Rows {
 public:
  Rows() = default;
  Rows(Plane plane, PlaneExtent extent)
      : data_(plane.data),
        pitch_(static_cast<uint32_t>(plane.pitch)),
        row_bytes_(static_cast<int>(extent.row_bytes)),
        misalignment_((reinterpret_cast<uintptr_t>(plane.data) | plane.pitch) % 16) {}
  Rows(const Image& image, int plane) : Rows(image.planes[plane], image.spec.extent(plane)) {}

  bool aligned_to(int bytes) const { return misalignment_ % bytes == 0; }

  __device__ uint8_t* at(int y, int offset) const {
    uint8_t* address;  // One instruction; left to itself, the compiler takes three.
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(address) : "r"(y), "r"(pitch_), "l"(data_ + offset));
    __builtin_assume(__isGlobal(address));
    return address;
  }

  /// Whether the words from `offset`, a multiple of their size, are aligned and inside the row.
  template <int Count>
  __device__ bool holds_words(int offset) const {
    return Regular ||
           (misalignment_ % sizeof(Unit<Count>) == 0 && offset + 4 * Count <= row_bytes_);
  }

  template <int Count>
  __device__ void load_words(int y, int offset, uint32_t (&words)[Count]) const {
    const auto* const units = reinterpret_cast<const Unit<Count>*>(at(y, offset));
#pragma unroll
    for (int i = 0; i < 4 * Count / sizeof(*units); ++i) {
      const Unit<Count> unit = __ldg(units + i);
      memcpy(words + i * sizeof(unit) / 4, &unit, sizeof(unit));
    }
  }

  /// Bytes beyond the row are zero.
  template <int Count>
  __device__ void load(int y, int offset, uint32_t (&words)[Count]) const {
    if (holds_words<Count>(offset)) return load_words(y, offset, words);
#pragma unroll
    for (int i = 0; i < 4 * Count; ++i) {
      const uint32_t byte = offset + i < row_bytes_ ? at(y, offset)[i] : 0;
      words[i / 4] = i % 4 == 0 ? byte : words[i / 4] | byte << i % 4 * 8;
    }
  }

  /// Bytes beyond the row are left out.
  template <int Count>
  __device__ void store(int y, int offset, const uint32_t (&words)[Count]) const {
    if (holds_words<Count>(offset)) {
      auto* const units = reinterpret_cast<Unit<Count>*>(at(y, offset));
#pragma unroll
      for (int i = 0; i < 4 * Count / sizeof(*units); ++i) {
        Unit<Count> unit;
        memcpy(&unit, words + i * sizeof(unit) / 4, sizeof(unit));
        units[i] = unit;
      }
    } else {
#pragma unroll
      for (int i = 0; i < 4 * Count; ++i) {
        if (offset + i < row_bytes_) at(y, offset)[i] = words[i / 4] >> i % 4 * 8;
      }
    }
  }

  __device__ void store_byte(int y, int offset, uint32_t byte) const {
    if (offset < row_bytes_) *at(y, offset) = byte;
  }

  /// A conditional store. The empty asm keeps the compiler from sinking the words' computation into
  /// the branch, which would keep its inputs alive in registers.
  template <int Count>
  __device__ void store_if(bool wanted, int y, int offset, const uint32_t (&words)[Count]) const {
#pragma unroll
    for (const uint32_t word : words) asm volatile("" : : "r"(word));
    if (wanted) store(y, offset, words);
  }

 private:
  /// The widest access that divides this many words.
  template <int Count>
  using Unit = std::conditional_t<Count % 4 == 0, uint4,
                                  std::conditional_t<Count % 2 == 0, uint2, uint32_t>>;

  uint8_t* data_ = nullptr;
  uint32_t pitch_ = 0;
  int row_bytes_ = 0;
  uint32_t misalignment_ = 0;
};

}  // namespace fl::cuda
