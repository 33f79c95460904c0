#include "input/pictures/writers.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace fl::writers {
namespace {

std::string number(uint64_t value, int bytes, bool big_endian = true) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  if (big_endian) std::reverse(text.begin(), text.end());
  return text;
}

class Bits {
 public:
  void put(int value, int count) {
    for (int i = count - 1; i >= 0; --i, ++used_) {
      if (used_ % 8 == 0) bytes_ += '\0';
      bytes_.back() = static_cast<char>(bytes_.back() | (value >> i & 1) << (7 - used_ % 8));
    }
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  int used_ = 0;
};

/// One block, not compressed.
std::string zlib(const std::string& bytes) {
  uint32_t low = 1;
  uint32_t high = 0;
  for (const char letter : bytes) {
    low = (low + static_cast<uint8_t>(letter)) % 65521;
    high = (high + low) % 65521;
  }
  return "\x78\x01\x01" + number(bytes.size(), 2, false) + number(~bytes.size(), 2, false) + bytes +
         number(high << 16 | low, 4);
}

std::string jpeg_segment(int marker, const std::string& content) {
  return number(0xff00 | marker, 2) + number(content.size() + 2, 2) + content;
}

void put_difference(Bits& stream, int difference) {
  const auto length = static_cast<int>(std::bit_width(unsigned(std::abs(difference))));
  stream.put(length, 5);
  stream.put(difference < 0 ? difference - 1 : difference, length % 16);
}

std::string end_of_jpeg(const Bits& stream) {
  std::string bytes;
  for (const char letter : stream.bytes()) {
    bytes += letter;
    if (letter == '\xff') bytes += '\0';
  }
  return bytes + "\xff\xd9";
}

std::string encode_segment(const Page& page, Point corner, int plane, bool big_endian) {
  const int channels = page.planar ? 1 : page.channels;
  const int end = corner.y + page.segment.height;
  Samples all;
  std::string bytes;
  for (int y = corner.y; y < (page.tiled ? end : std::min(end, page.size.height)); ++y) {
    Samples row;
    for (int x = corner.x; x < corner.x + page.segment.width; ++x) {
      const bool inside = x < page.size.width && y < page.size.height;
      const int pixel = (y * page.size.width + x) * page.channels + plane;
      for (int i = 0; i < channels; ++i) row.push_back(inside ? page.samples[pixel + i] : 0);
    }
    all.insert(all.end(), row.begin(), row.end());
    if (page.bits != 16) {
      bytes += pack(row, page.bits);
    } else {
      for (const int sample : row) bytes += number(sample, 2, big_endian);
    }
  }
  if (page.jpeg_components == 0) return bytes;
  return lossless_jpeg(all, page.segment.width * channels, page.bits, page.jpeg_components);
}

/// Appends the samples to the file, and returns the fields that describe them.
Fields append_samples(std::string& file, const Page& page, bool big_endian) {
  Fields fields{{256, {dword, {page.size.width}}},
                {257, {dword, {page.size.height}}},
                {258, {word, std::vector<int64_t>(page.channels, page.bits)}},
                {259, {word, {page.jpeg_components > 0 ? 7 : 1}}},
                {262, {word, {page.channels >= 3 ? 2 : 1}}},
                {277, {word, {page.channels}}},
                {284, {word, {page.planar ? 2 : 1}}},
                {page.tiled ? 323 : 278, {dword, {page.segment.height}}}};
  if (page.tiled) fields[322] = {dword, {page.segment.width}};
  Field& offsets = fields[page.tiled ? 324 : 273] = {dword, {}};
  Field& lengths = fields[page.tiled ? 325 : 279] = {dword, {}};
  for (int plane = 0; plane < (page.planar ? page.channels : 1); ++plane) {
    for (int y = 0; y < page.size.height; y += page.segment.height) {
      for (int x = 0; x < page.size.width; x += page.segment.width) {
        const std::string bytes = !page.streams.empty()
                                      ? page.streams.at(offsets.values.size())
                                      : encode_segment(page, {x, y}, plane, big_endian);
        offsets.values.push_back(std::ssize(file));
        lengths.values.push_back(std::ssize(bytes));
        file += bytes + "gap";
      }
    }
  }
  return fields;
}

/// Returns where the directory starts.
int64_t append_directory(std::string& file, const Fields& fields, int64_t next, bool big_endian) {
  std::string directory = number(fields.size(), 2, big_endian);
  for (const auto& [tag, field] : fields) {
    const int width = field.type == byte ? 1 : field.type == word ? 2 : 4;
    std::string content;
    for (const int64_t value : field.values) content += number(value, width, big_endian);
    directory += number(tag, 2, big_endian) + number(field.type, 2, big_endian) +
                 number(field.values.size() / (field.type >= fraction ? 2 : 1), 4, big_endian);
    if (content.size() <= 4) {
      directory += content.append(4 - content.size(), '\0');
    } else {
      directory += number(file.size(), 4, big_endian);
      file += content;
    }
  }
  const int64_t start = std::ssize(file);
  file += directory + number(next, 4, big_endian);
  return start;
}

}  // namespace

Samples ramp(int count, int bits) {
  Samples samples(count);
  for (int i = 0; i < count; ++i) samples[i] = static_cast<int>((i + 1U) * 40503 % (1U << bits));
  return samples;
}

std::string pack(const Samples& samples, int bits) {
  Bits stream;
  for (const int sample : samples) stream.put(sample, bits);
  return stream.bytes();
}

std::string png_chunk(const std::string& type, const std::string& content) {
  uint32_t crc = ~0U;
  for (const char letter : type + content) {
    crc ^= static_cast<uint8_t>(letter);
    for (int i = 0; i < 8; ++i) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return number(content.size(), 4) + type + content + number(~crc, 4);
}

std::string png(Size size, int bits, int colour_type, const std::string& rows,
                const std::string& palette) {
  const std::string header = number(size.width, 4) + number(size.height, 4) + number(bits, 1) +
                             number(colour_type, 1) + number(0, 3);
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) +
         (palette.empty() ? "" : png_chunk("PLTE", palette)) + png_chunk("IDAT", zlib(rows)) +
         png_chunk("IEND", "");
}

std::string lossless_jpeg(const Samples& samples, int width, int bits, int components) {
  // Each of the 17 lengths of a difference has itself, in five bits, as its code.
  std::string table(17, '\0');
  table[5] = 17;
  for (char length = 0; length <= 16; ++length) table += length;

  std::string frame = number(bits, 1) + number(samples.size() / width, 2) +
                      number(width / components, 2) + number(components, 1);
  std::string scan = number(components, 1);
  for (int i = 0; i < components; ++i) {
    frame += number(i << 16 | 0x1100, 3);
    scan += number(i << 8, 2);
  }

  Bits stream;
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int prediction = i < components           ? 1 << (bits - 1)
                           : i % width < components ? samples[i - width]
                                                    : samples[i - components];
    put_difference(stream, static_cast<int16_t>(samples[i] - prediction));
  }
  return "\xff\xd8" + jpeg_segment(0xc4, table) + jpeg_segment(0xc3, frame) +
         jpeg_segment(0xda, scan + number(0x010000, 3)) + end_of_jpeg(stream);
}

std::string flat_jpeg(Size size, int bits, const Samples& colour) {
  // A DC difference's length has itself, in five bits, as its code. The one AC code ends a block.
  std::string dc_table(17, '\0');
  dc_table[5] = 16;
  for (char length = 0; length < 16; ++length) dc_table += length;
  const std::string ac_table = "\x10\x01" + std::string(16, '\0');
  std::string steps = number(bits > 8 ? 0x10 : 0, 1);
  for (int i = 0; i < 64; ++i) steps += number(8, bits > 8 ? 2 : 1);

  std::string frame =
      number(bits, 1) + number(size.height, 2) + number(size.width, 2) + number(colour.size(), 1);
  std::string scan = number(colour.size(), 1);
  for (size_t id = 1; id <= colour.size(); ++id) {
    frame += number(id << 16 | 0x1100, 3);
    scan += number(id << 8, 2);
  }

  Bits stream;
  for (int block = 0; block < (size.width + 7) / 8 * ((size.height + 7) / 8); ++block) {
    for (const int value : colour) {
      put_difference(stream, block == 0 ? value - (1 << (bits - 1)) : 0);
      stream.put(0, 1);
    }
  }
  return "\xff\xd8" + jpeg_segment(0xdb, steps) + jpeg_segment(0xc4, dc_table + ac_table) +
         jpeg_segment(bits > 8 ? 0xc1 : 0xc0, frame) +
         jpeg_segment(0xda, scan + number(0x003f00, 3)) + end_of_jpeg(stream);
}

Page lossy_page(Size size, std::vector<std::string> streams) {
  return {.size = size,
          .bits = 8,
          .channels = 3,
          .streams = std::move(streams),
          .fields = {{259, {word, {34892}}}, {262, {word, {34892}}}}};
}

std::string tiff(std::vector<Page> pages, bool big_endian, Link link) {
  std::string file = (big_endian ? "MM" : "II") + number(42, 2, big_endian) + number(0, 4);
  int64_t following = 0;
  std::reverse(pages.begin(), pages.end());  // A directory must know where the next one is.
  for (const Page& page : pages) {
    Fields fields = page.fields;
    fields.merge(append_samples(file, page, big_endian));
    if (link == Link::child && following != 0) fields[330] = {dword, {following}};
    following = append_directory(file, fields, link == Link::chain ? following : 0, big_endian);
  }
  return file.replace(4, 4, number(following, 4, big_endian));
}

std::string dng(Page raw, const Fields& fields, bool big_endian) {
  Page preview{.size = {2, 2}, .bits = 8, .channels = 3, .fields = fields};
  preview.fields.insert({{254, {dword, {1}}}, {50706, {byte, {1, 4, 0, 0}}}});
  raw.fields.insert(
      {{262, {word, {32803}}}, {33421, {word, {2, 2}}}, {33422, {byte, {0, 1, 1, 2}}}});
  return tiff({preview, raw}, big_endian, Link::child);
}

}  // namespace fl::writers
