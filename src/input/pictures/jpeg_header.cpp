#include "input/pictures/jpeg_header.hpp"

namespace fl {

std::optional<JpegHeader> read_jpeg_header(std::span<const uint8_t> stream) {
  constexpr int sof0 = 0xffc0;
  constexpr int sof3 = 0xffc3;
  constexpr int dht = 0xffc4;
  constexpr int soi = 0xffd8;
  constexpr int sos = 0xffda;
  const auto byte = [&](size_t at) -> int { return at < stream.size() ? stream[at] : 0; };
  const auto word = [&](size_t at) { return byte(at) << 8 | byte(at + 1); };
  const auto after = [&](size_t at) { return at + 2 + word(at + 2); };
  const auto skip_tables = [&](size_t at) {
    while (word(at) == dht || word(at) > sos) at = after(at);
    return at;
  };

  const size_t frame = skip_tables(2);
  const size_t scan = skip_tables(after(frame));
  const int components = byte(frame + 9);
  if (word(0) != soi || word(frame) < sof0 || word(frame) > sof3 || word(scan) != sos ||
      word(frame + 2) != 8 + 3 * components) {
    return std::nullopt;
  }
  JpegHeader header{.process = static_cast<JpegHeader::Process>(word(frame) - sof0),
                    .bits = byte(frame + 4),
                    .size = {word(frame + 7), word(frame + 5)},
                    .components = components,
                    .is_plain = byte(scan + 4) == components,
                    .scan_offset = after(scan)};
  for (int i = 0; i < components; ++i) header.is_plain &= byte(frame + 11 + size_t{3} * i) == 0x11;
  return header;
}

}  // namespace fl
