#pragma once

#include "codec/common/cabac_intervals.hpp"
#include "codec/common/nal_writer.hpp"

/// The last of CABAC's three steps: from codILow to bytes. It alone is serial, and
/// it takes a step for each byte or two, not for each bin.
namespace fl::codec {

class CabacWriter {
 public:
  NalWriter out;

  FL_CODE void restart() {
    low_ = 0;
    ready_bits_ = -1;  // firstBitFlag: the first bit is not written.
    outstanding_ = 0;
    held_ = 0;
  }

  FL_CODE void write(Advance advance) {
    move_up(advance.shift(), (low_ << advance.shift()) + advance.growth());
  }

  /// A terminating bin of 1 (9.3.4.5). The last bit is a 1, which also ends the slice's data; zeros
  /// fill its byte.
  FL_CODE void finish(uint32_t range) {
    move_up(7, (low_ + range - 2) << 7);
    move_up(3, (low_ >> (low_bits - 3) | 1) << low_bits);
    release(low_ >> (low_bits + ready_bits_));
    out.bits(ready_bits_, low_ >> low_bits & ((1U << ready_bits_) - 1));
    out.align(false);
    restart();
  }

 private:
  /// Takes the new codILow, and moves a word out of it when one is ready. A later carry can still
  /// change that word, and pass through any words of all ones after it, so those are held back.
  FL_CODE void move_up(int shift, uint64_t low) {
    low_ = low;
    ready_bits_ += shift;
    if (ready_bits_ < 32) return;
    ready_bits_ -= 32;
    const uint64_t top = low_ >> (low_bits + ready_bits_);
    low_ -= top << (low_bits + ready_bits_);
    if (top == UINT32_MAX && outstanding_ > 0) {
      ++outstanding_;
      return;
    }
    release(top >> 32);
    held_ = static_cast<uint32_t>(top);
    outstanding_ = 1;
  }

  FL_CODE void release(uint32_t carry) {
    FL_NO_UNROLL
    for (uint32_t word = held_; outstanding_ > 0; --outstanding_, word = UINT32_MAX)
      out.word(word + carry);
  }

  static constexpr int low_bits = 10;

  uint64_t low_;  ///< codILow. Above its `low_bits` come `ready_bits_` more, and a carry.
  int ready_bits_;
  uint32_t held_;
  int outstanding_;  ///< Counts the held word and the words of all ones after it.
};

}  // namespace fl::codec
