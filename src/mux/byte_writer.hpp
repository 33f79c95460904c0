#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace fl {

/// Lays out big-endian fields.
class ByteWriter {
 public:
  void number(int width, uint64_t value);
  void u8(uint64_t value) { number(1, value); }
  void u16(uint64_t value) { number(2, value); }
  void u32(uint64_t value) { number(4, value); }
  void u64(uint64_t value) { number(8, value); }
  void zeros(size_t count);
  void text(std::string_view text);
  void append(std::span<const uint8_t> more);

  /// Fills in a field whose value was not yet known when it was written.
  void patch(size_t at, int width, uint64_t value);

  void reserve(size_t size) { bytes_.reserve(size); }

  /// Keeps the memory.
  void clear() { bytes_.clear(); }

  size_t size() const { return bytes_.size(); }
  std::span<const uint8_t> bytes() const { return bytes_; }

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace fl
