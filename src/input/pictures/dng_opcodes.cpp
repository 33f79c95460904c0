#include "input/pictures/dng_opcodes.hpp"

#include <algorithm>

namespace fl {
namespace {

// Not every version of libtiff names these.
constexpr uint32_t opcode_list_1 = 51008;
constexpr uint32_t opcode_list_2 = 51009;
constexpr uint32_t opcode_list_3 = 51022;

/// A list is big-endian 32-bit words, whatever the file's byte order. Beyond its end they are 0.
size_t word_at(const std::vector<double>& list, size_t at) {
  uint32_t word = 0;
  for (size_t i = 0; i < 4 && at + 4 <= list.size(); ++i) {
    word = word << 8 | static_cast<uint8_t>(std::clamp(list[at + i], 0.0, 255.0));
  }
  return word;
}

/// After the count, each opcode has its id, a version, flags, and the length of its parameters.
/// MapPolynomial's are an area, a plane, a count of planes, two pitches, a degree and coefficients.
bool maps_each_channel(const std::vector<double>& list) {
  constexpr size_t map_polynomial = 8;
  constexpr size_t highest_degree = 8;
  constexpr size_t head = 16;
  std::vector<size_t> planes;
  size_t at = 4;
  for (size_t i = 0; i < word_at(list, 0) && at < list.size(); ++i) {
    const size_t length = word_at(list, at + 12);
    if (word_at(list, at) == map_polynomial) {
      const size_t degree = word_at(list, at + head + 32);
      if (degree > highest_degree || length != 36 + 8 * (degree + 1)) return false;
      planes.push_back(word_at(list, at + head + 16));
    }
    at += head + length;
  }
  std::ranges::sort(planes);
  return at == list.size() && planes == std::vector<size_t>{0, 1, 2};
}

}  // namespace

DngOpcodes read_dng_opcodes(const TiffFile& file) {
  DngOpcodes opcodes{.map_each_channel = maps_each_channel(file.numbers(opcode_list_2))};
  for (const uint32_t tag : {opcode_list_1, opcode_list_2, opcode_list_3}) {
    opcodes.count += static_cast<int>(std::min<size_t>(word_at(file.numbers(tag), 0), UINT16_MAX));
  }
  return opcodes;
}

}  // namespace fl
