#pragma once

#include "codec/h264/namespace.hpp"

namespace fl::h264 {

enum class NalType { slice = 1, idr_slice = 5, sps = 7, pps = 8 };

/// Writes one NAL unit in Annex B form, with emulation prevention (7.4.1). Beyond its capacity it
/// only counts.
class NalWriter {
 public:
  FL_CODE void start(uint8_t* bytes, uint32_t capacity, NalType type, bool long_start_code) {
    bytes_ = bytes;
    capacity_ = capacity;
    size_ = zeros_ = bit_count_ = 0;
    bits_ = 0;
    for (int i = 0; i < 2 + long_start_code; ++i) append(0);
    append(1);
    append(3 << 5 | static_cast<int>(type));  // Everything is needed for reference.
  }

  FL_CODE void byte(uint32_t value) {
    if (zeros_ == 2 && value <= 3) {
      append(3);
      zeros_ = 0;
    }
    append(value);
    zeros_ = value == 0 ? zeros_ + 1 : 0;
  }

  /// Four bytes, the highest first.
  FL_CODE void word(uint32_t value) {
    const bool has_zero = ((value - 0x01010101) & ~value & 0x80808080) != 0;
    if (has_zero || zeros_ == 2 || size_ + 4 > capacity_) {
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

  /// u(n), for up to 32 bits. They are held until they fill a word, or until align().
  FL_CODE void bits(int count, uint32_t value) {
    bits_ = bits_ << count | value;
    if ((bit_count_ += count) < 32) return;
    bit_count_ -= 32;
    word(static_cast<uint32_t>(bits_ >> bit_count_));
  }

  FL_CODE void flag(bool value) { bits(1, value); }

  /// ue(v) and se(v) (9.1).
  FL_CODE void ue(uint32_t value) {
    bits(log2_of(value + 1), 0);
    bits(log2_of(value + 1) + 1, value + 1);
  }
  FL_CODE void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }

  /// It must come between bits and whole bytes or words, and at the end.
  FL_CODE void align(bool fill) {
    const int missing = -bit_count_ & 7;
    bits_ = bits_ << missing | (fill ? (1U << missing) - 1 : 0);
    FL_NO_UNROLL
    for (bit_count_ += missing; bit_count_ > 0; bit_count_ -= 8)
      byte(bits_ >> (bit_count_ - 8) & 0xff);
  }

  FL_CODE uint32_t size() const { return size_; }

 private:
  FL_CODE void append(uint32_t value) {
    if (size_ < capacity_) bytes_[size_] = static_cast<uint8_t>(value);
    ++size_;
  }

  uint8_t* bytes_;
  uint64_t bits_;
  uint32_t capacity_;
  uint32_t size_;
  int zeros_;
  int bit_count_;
};

}  // namespace fl::h264
