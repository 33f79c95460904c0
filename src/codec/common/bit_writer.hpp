#pragma once

#include <cstdint>

#include "codec/common/namespace.hpp"

namespace fl::codec {

/// Packs fixed-length and Exp-Golomb codes (9.1), the first bit highest. Each 32 bits go to
/// `Sink::word()`, where Sink is the class that derives from this one.
///
/// It has no constructor, so that it can stand in shared memory. Sink calls clear_bits() instead.
template <class Sink>
class BitWriter {
 public:
  /// u(n), for up to 32 bits.
  FL_CODE void bits(int count, uint32_t value) {
    held_ = held_ << count | value;
    held_count_ += count;
    if (held_count_ < 32) return;
    held_count_ -= 32;
    static_cast<Sink*>(this)->word(static_cast<uint32_t>(held_ >> held_count_));
  }

  FL_CODE void flag(bool value) { bits(1, value); }

  /// ue(v), for values below 65535, whose codes fit one word.
  FL_CODE void ue(uint32_t value) { bits(2 * log2_of(value + 1) + 1, value + 1); }

  /// ue(v) for larger values too, such as a count of macroblocks.
  FL_CODE void long_ue(uint32_t value) {
    bits(log2_of(value + 1), 0);
    bits(log2_of(value + 1) + 1, value + 1);
  }

  /// se(v), for values within 32767 of 0.
  FL_CODE void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }

 private:
  friend Sink;
  BitWriter() = default;

  FL_CODE void clear_bits() {
    held_ = 0;
    held_count_ = 0;
  }

  uint64_t held_;  ///< Its lowest `held_count_` bits have not gone to the sink yet.
  int held_count_;
};

/// Writes bits into an array of words.
class BitString : public BitWriter<BitString> {
 public:
  FL_CODE explicit BitString(uint32_t* words) : words_(words) { clear_bits(); }

  FL_CODE void word(uint32_t value) { words_[size_++] = value; }

  /// Fills the last word with zeros, and returns the number of bits.
  FL_CODE int finish() {
    words_[size_] = static_cast<uint32_t>(held_ << (32 - held_count_));
    return 32 * size_ + held_count_;
  }

 private:
  int size_ = 0;
  uint32_t* words_;
};

}  // namespace fl::codec
