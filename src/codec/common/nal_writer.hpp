#pragma once

#include <cstdint>

#include "codec/common/bit_writer.hpp"

namespace fl::codec {

/// Writes one NAL unit in Annex B form, with emulation prevention (7.4.1). Beyond its capacity it
/// only counts.
class NalWriter : public BitWriter<NalWriter> {
 public:
  /// Writes the start code and the first byte of the NAL unit header.
  FL_CODE void start(uint8_t* bytes, uint32_t capacity, uint8_t header, bool long_start_code) {
    clear_bits();
    bytes_ = bytes;
    capacity_ = capacity;
    size_ = zeros_ = 0;
    for (int i = 0; i < 2 + long_start_code; ++i) append(0);
    append(1);
    append(header);
  }

  FL_CODE void byte(uint32_t value) {
    if (zeros_ == 2 && value <= 3) {
      append(3);  // emulation_prevention_three_byte
      zeros_ = 0;
    }
    append(value);
    zeros_ = value == 0 ? zeros_ + 1 : 0;
  }

  /// Four bytes, the highest first.
  FL_CODE void word(uint32_t value) {
    const bool has_zero_byte = ((value - 0x01010101) & ~value & 0x80808080) != 0;
    if (has_zero_byte || zeros_ == 2 || size_ + 4 > capacity_) {
      FL_NO_UNROLL
      for (int shift = 24; shift >= 0; shift -= 8) byte(value >> shift & 0xff);
      return;
    }
    uint8_t* const next = bytes_ + size_;
    FL_UNROLL
    for (int i = 0; i < 4; ++i) next[i] = static_cast<uint8_t>(value >> (24 - 8 * i));
    size_ += 4;
    zeros_ = 0;
  }

  /// Fills the byte with bits of this value, and writes out all that is held. It must come between
  /// bits() and byte() or word(), and at the end.
  FL_CODE void align(bool fill) {
    const int missing = -held_count_ & 7;
    held_ = held_ << missing | (fill ? (1U << missing) - 1 : 0);
    FL_NO_UNROLL
    for (held_count_ += missing; held_count_ > 0; held_count_ -= 8)
      byte(held_ >> (held_count_ - 8) & 0xff);
  }

  FL_CODE void rbsp_trailing_bits() {
    flag(true);
    align(false);
  }

  FL_CODE uint32_t size() const { return size_; }

 private:
  FL_CODE void append(uint32_t value) {
    if (size_ < capacity_) bytes_[size_] = static_cast<uint8_t>(value);
    ++size_;
  }

  int zeros_;  ///< How many of the last bytes were 0.
  uint32_t capacity_;
  uint32_t size_;
  uint8_t* bytes_;
};

}  // namespace fl::codec
