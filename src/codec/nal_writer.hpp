#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fl {

/// Appends one NAL unit to a stream in Annex B form, with emulation prevention (7.4.1). Clause
/// numbers are those of H.264.
class NalWriter {
 public:
  /// Writes the start code and the first byte of the NAL unit header.
  NalWriter(std::vector<uint8_t>& stream, uint8_t header, bool long_start_code = true);

  /// Goes on with a unit whose last byte is not 0.
  explicit NalWriter(std::vector<uint8_t>& stream) : stream_(stream) {}

  /// u(n), for up to 32 bits.
  void bits(int count, uint32_t value);
  void flag(bool value) { bits(1, value); }

  /// The Exp-Golomb codes ue(v) and se(v) (9.1).
  void ue(uint32_t value);
  void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }

  /// Fills the byte with bits of this value.
  void align(bool fill);
  void rbsp_trailing_bits();

  /// Only after align(). It is quick enough for all of a slice's data.
  void bytes(std::span<const uint8_t> raw);

 private:
  void byte(uint8_t value);

  std::vector<uint8_t>& stream_;
  uint64_t held_ = 0;  ///< Its lowest `held_count_` bits do not fill a byte yet.
  int held_count_ = 0;
  int zeros_ = 0;  ///< How many of the last bytes were 0.
};

}  // namespace fl
