#pragma once

#include <cstdint>

#include "codec/ffv1/namespace.hpp"

/// The CRC of 4.9.3. It has no inversions, so it is linear: a message's CRC is the exclusive or of
/// those of its pieces, each followed by as many zeros as there are bytes after it.
namespace fl::ffv1::crc {

FL_CODE uint32_t times_x(uint32_t value) {
  constexpr uint32_t polynomial = 0x04c11db7;
  return value << 1 ^ (value >> 31) * polynomial;
}

FL_CODE uint32_t after_byte(uint32_t crc, uint8_t byte) {
  crc ^= uint32_t{byte} << 24;
  for (int bit = 0; bit < 8; ++bit) crc = times_x(crc);
  return crc;
}

FL_CODE uint32_t product(uint32_t a, uint32_t b) {
  uint32_t sum = 0;
  for (int bit = 31; bit >= 0; --bit) sum = times_x(sum) ^ (b >> bit & 1) * a;
  return sum;
}

FL_CODE uint32_t after_zeros(uint32_t crc, int count) {
  for (uint32_t factor = 1 << 8; count > 0; count /= 2, factor = product(factor, factor)) {
    if (count % 2 != 0) crc = product(crc, factor);
  }
  return crc;
}

}  // namespace fl::ffv1::crc
