#include "mux/byte_writer.hpp"

#include "base/bytes.hpp"

namespace fl {

void ByteWriter::number(int width, uint64_t value) {
  while (width-- > 0) bytes_.push_back(static_cast<uint8_t>(value >> 8 * width));
}

void ByteWriter::zeros(size_t count) {
  bytes_.resize(size() + count);
}

void ByteWriter::text(std::string_view text) {
  append(bytes_of(text));
}

void ByteWriter::append(std::span<const uint8_t> more) {
  bytes_.insert(bytes_.end(), more.begin(), more.end());
}

void ByteWriter::patch(size_t at, int width, uint64_t value) {
  while (width-- > 0) bytes_[at++] = static_cast<uint8_t>(value >> 8 * width);
}

}  // namespace fl
