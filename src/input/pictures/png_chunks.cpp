#include "input/pictures/png_chunks.hpp"

extern "C" {
#include <libavutil/crc.h>
}

#include <array>

#include "input/pictures/png.hpp"

namespace fl {
namespace {

constexpr int64_t framing = 12;  // A chunk's length, type and checksum.

std::string bytes_at(InputFile& file, int64_t offset, size_t count) {
  std::string bytes(count, 0);
  bytes.resize(file.peek_at(offset, {reinterpret_cast<uint8_t*>(bytes.data()), count}));
  return bytes;
}

int64_t big_endian(std::string_view bytes) {
  int64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

std::string big_endian_bytes(uint32_t value) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string checksum(std::string_view bytes) {
  const auto* const data = reinterpret_cast<const uint8_t*>(bytes.data());
  return big_endian_bytes(~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~0U, data, bytes.size()));
}

std::string chunk(const std::string& type_and_content) {
  return big_endian_bytes(type_and_content.size() - 4) + type_and_content +
         checksum(type_and_content);
}

std::optional<ApngFrame> read_frame_control(std::string_view content, std::string_view header) {
  constexpr size_t length = 26;
  if (content.size() != length || big_endian(content.substr(24, 1)) > 2) return std::nullopt;
  const auto number = [](std::string_view bytes, size_t at) {
    return static_cast<int>(std::min<int64_t>(big_endian(bytes.substr(at, 4)), INT32_MAX));
  };
  const Rectangle area{{number(content, 12), number(content, 16)},
                       {number(content, 4), number(content, 8)}};
  if (!lies_within(area, {number(header, 0), number(header, 4)})) return std::nullopt;
  const auto delay = static_cast<double>(big_endian(content.substr(20, 2)));
  const auto per_second = static_cast<double>(big_endian(content.substr(22, 2)));
  return ApngFrame{.area = area,
                   .seconds = delay / (per_second > 0 ? per_second : 100),
                   .dispose = static_cast<ApngFrame::Dispose>(content[24]),
                   .blends = content[25] != 0};
}

}  // namespace

PngExtent measure_png(InputFile& file, int64_t offset) {
  constexpr size_t header_bytes = 26;  // The signature, and IHDR up to the colour type.
  const std::string header = bytes_at(file, offset, header_bytes);
  if (!header.starts_with(png_signature)) {
    fail(Fault::input, "{} has bytes left over that are no PNG picture", file.name());
  }
  if (header.size() < header_bytes || header.substr(12, 4) != "IHDR") {
    throw BadHeader(fmt::format("{} has PNG's signature but no header after it", file.name()));
  }
  const int64_t width = big_endian(header.substr(16, 4));
  const int64_t height = big_endian(header.substr(20, 4));
  validate_size(file.name(), width, height);

  int64_t length = std::ssize(png_signature);
  int64_t compressed = 0;
  int64_t frames = 0;
  for (std::string type; type != "IEND";) {
    const std::string chunk = bytes_at(file, offset + length, 8);
    const int64_t content = big_endian(chunk.substr(0, 4));
    length += framing + content;
    if (length > INT32_MAX / 2 || file.available(offset + length) < offset + length) {
      fail(Fault::input, "{} is cut short or damaged: its PNG chunks have no end", file.name());
    }
    type = chunk.substr(4);
    if (type == "IDAT") compressed += content;
    if (type == "fcTL") ++frames;
  }

  constexpr int64_t best_deflate_ratio = 1032;
  constexpr std::array channels_of_type{1, 1, 3, 1, 2, 1, 4, 1};
  const int64_t pixel_bits = big_endian(header.substr(24, 1)) * channels_of_type[header[25] & 7];
  if (width * height * pixel_bits / 8 > compressed * best_deflate_ratio) {
    fail(Fault::input, "{} claims {}x{} pixels, which its {} bytes of data cannot hold",
         file.name(), width, height, compressed);
  }
  return {length, frames};
}

PngChunks::PngChunks(std::string_view file, const std::string& name) {
  const auto refuse = [&](std::string_view reason) {
    fail(Fault::input, "{} is a damaged PNG file: {}", name, reason);
  };
  constexpr size_t header_bytes = 13;
  constexpr size_t sequence_number_bytes = 4;
  std::optional<int64_t> announced;
  for (file.remove_prefix(png_signature.size()); !file.empty();) {
    const std::string_view whole = file.substr(0, framing + big_endian(file.substr(0, 4)));
    file.remove_prefix(whole.size());
    const std::string_view type = whole.substr(4, 4);
    const std::string_view content = whole.substr(8, whole.size() - framing);
    // The decoder checks the chunks that it sees, which are not those of an animation.
    if ((type == "fcTL" || type == "fdAT") &&
        !whole.ends_with(checksum(whole.substr(4, 4 + content.size())))) {
      refuse("a frame's checksum is wrong");
    }
    if (header_.empty()) {
      if (content.size() != header_bytes) refuse("its header has the wrong length");
      header_ = content;
    } else if (type == "PLTE" || type == "tRNS") {
      palette_ += whole;
    } else if (type == "eXIf") {
      orientation_ = Orientation::from_exif(content);
    } else if (type == "acTL") {
      announced = big_endian(content.substr(0, 4));
    } else if (type == "fcTL") {
      const std::optional<ApngFrame> frame = read_frame_control(content, header_);
      if (frame)
        frames_.push_back(*frame);
      else
        refuse("a frame has an impossible area or disposal");
    } else if (type == "IDAT" && !frames_.empty()) {
      frames_.back().data.push_back(content);
    } else if (type == "fdAT" && !frames_.empty() && content.size() >= sequence_number_bytes) {
      frames_.back().data.push_back(content.substr(sequence_number_bytes));
    }
  }
  if (announced > std::ssize(frames_)) {
    refuse(fmt::format("it has {} of its {} frames", frames_.size(), announced.value_or(0)));
  }
}

std::string PngChunks::as_still(const ApngFrame& frame) const {
  std::string data = "IDAT";
  for (const std::string_view part : frame.data) data += part;
  const auto [width, height] = frame.area.size;
  return std::string(png_signature) +
         chunk("IHDR" + big_endian_bytes(width) + big_endian_bytes(height) +
               std::string(header_.substr(8))) +
         palette_ + chunk(data) + chunk("IEND");
}

}  // namespace fl
