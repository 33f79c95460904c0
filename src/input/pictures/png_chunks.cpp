#include "input/pictures/png_chunks.hpp"

extern "C" {
#include <libavutil/crc.h>
}

#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "input/pictures/png.hpp"

namespace fl {
namespace {

constexpr int64_t framing = 12;  // A chunk's length, type and checksum.

/// The bits of IHDR's colour type.
constexpr int has_palette = 1;
constexpr int has_colour = 2;
constexpr int has_alpha = 4;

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

constexpr size_t frame_control_bytes = 26;

/// In seconds, from the content of an fcTL chunk.
double delay_in(std::string_view content) {
  if (content.size() != frame_control_bytes) return 0;
  const auto delay = static_cast<double>(big_endian(content.substr(20, 2)));
  const auto per_second = static_cast<double>(big_endian(content.substr(22, 2)));
  return delay / (per_second > 0 ? per_second : 100);
}

ApngFrame read_frame_control(std::string_view content, Size whole) {
  ApngFrame impossible{.damage = "a frame has an impossible area or disposal"};
  if (content.size() != frame_control_bytes || big_endian(content.substr(24, 1)) > 2)
    return impossible;
  const auto number = [](std::string_view bytes, size_t at) {
    return static_cast<int>(std::min<int64_t>(big_endian(bytes.substr(at, 4)), INT32_MAX));
  };
  const Rectangle area{{number(content, 12), number(content, 16)},
                       {number(content, 4), number(content, 8)}};
  if (!lies_within(area, whole)) return impossible;
  return ApngFrame{.area = area,
                   .dispose = static_cast<ApngFrame::Dispose>(content[24]),
                   .blends = content[25] != 0};
}

}  // namespace

PngExtent measure_png(InputFile& file, int64_t offset) {
  constexpr size_t header_bytes = 26;  // The signature, and IHDR up to the colour type.
  const std::string header = bytes_at(file, offset, header_bytes);
  if (!header.starts_with(png_signature)) {
    fail(Fault::input, "{} is cut short, or has bytes left over that are no PNG picture",
         file.name());
  }
  if (header.size() < header_bytes || header.substr(12, 4) != "IHDR") {
    throw BadHeader(fmt::format("{} has PNG's signature but no header after it", file.name()));
  }
  const int64_t width = big_endian(header.substr(16, 4));
  const int64_t height = big_endian(header.substr(20, 4));
  validate_size(file.name(), width, height);

  PngExtent extent{.bytes = std::ssize(png_signature)};
  int64_t compressed = 0;
  int64_t end_of_data = 0;
  size_t frames_with_data = 0;
  for (std::string type; type != "IEND";) {
    const std::string chunk = bytes_at(file, offset + extent.bytes, 8);
    const int64_t content = big_endian(chunk.substr(0, 4));
    const int64_t end = extent.bytes + framing + content;
    type = chunk.substr(std::min<size_t>(4, chunk.size()));
    if (end > INT32_MAX / 2 || file.available(offset + end) < offset + end) {
      if (compressed == 0 || !file.remaining()) {
        fail(Fault::input, "{} is cut short or damaged: its PNG chunks have no end", file.name());
      }
      extent.bytes = end_of_data;
      extent.delays.resize(frames_with_data);
      break;
    }
    if (type == "IDAT") compressed += content;
    if (type == "IDAT" || type == "fdAT") {
      end_of_data = end;
      frames_with_data = extent.delays.size();
    }
    if (type == "fcTL") {
      const size_t count = std::min<size_t>(content, frame_control_bytes + 1);
      extent.delays.push_back(delay_in(bytes_at(file, offset + extent.bytes + 8, count)));
    }
    extent.bytes = end;
  }

  constexpr int64_t best_deflate_ratio = 1032;
  constexpr std::array channels_of_type{1, 1, 3, 1, 2, 1, 4, 1};
  const int64_t pixel_bits = big_endian(header.substr(24, 1)) * channels_of_type[header[25] & 7];
  if (width * height * pixel_bits / 8 > compressed * best_deflate_ratio) {
    fail(Fault::input, "{} claims {}x{} pixels, which its {} bytes of data cannot hold",
         file.name(), width, height, compressed);
  }
  return extent;
}

PngChunks::PngChunks(std::string_view file, const std::string& name) {
  for (file.remove_prefix(png_signature.size()); !file.empty();) {
    const std::string_view whole = file.substr(0, framing + big_endian(file.substr(0, 4)));
    file.remove_prefix(whole.size());
    read_chunk(whole, name);
  }
  if (announced_frames_ > std::ssize(frames_)) {
    warn("{} has only {} of its {} frames", name, frames_.size(), announced_frames_);
  }
  spread_damage();
}

void PngChunks::read_chunk(std::string_view whole, const std::string& name) {
  constexpr size_t header_bytes = 13;
  constexpr size_t sequence_number_bytes = 4;
  const std::string_view type = whole.substr(4, 4);
  const std::string_view content = whole.substr(8, whole.size() - framing);
  const auto is_intact = [&] {
    return whole.ends_with(checksum(whole.substr(4, 4 + content.size())));
  };
  const auto check = [&](const char*& damage) {
    if (!damage && !is_intact()) damage = "a checksum is wrong";
  };
  if (header_.empty() || type == "PLTE") {
    if (!is_intact() || (header_.empty() && content.size() != header_bytes)) {
      fail(Fault::input, "{} is a damaged PNG file: its {} chunk is broken", name, type);
    }
    (header_.empty() ? header_ : palette_) = content;
  } else if (type == "tRNS") {
    if (is_intact() && suits_transparency(content.size())) transparency_ = content;
  } else if (type == "eXIf" && is_intact()) {
    orientation_ = Orientation::from_exif(content);
  } else if (type == "eXIf") {
    warn("the Exif data of {} is damaged, so the picture is not turned upright", name);
  } else if (type == "acTL" && is_intact()) {
    announced_frames_ = big_endian(content.substr(0, 4));
  } else if (type == "fcTL") {
    check(frames_.emplace_back(read_frame_control(content, size())).damage);
  } else if (type == "IDAT" && frames_.empty()) {
    data_.push_back(whole);
    check(damage_);
  } else if ((type == "IDAT" || type == "fdAT") && !frames_.empty()) {
    const size_t skipped = type == "fdAT" ? std::min(sequence_number_bytes, content.size()) : 0;
    frames_.back().data.push_back(content.substr(skipped));
    check(frames_.back().damage);
  }
}

/// A frame is drawn over those before it, so damage lasts until one replaces the whole canvas.
void PngChunks::spread_damage() {
  bool spoilt = false;
  for (ApngFrame& frame : frames_) {
    if (frame.data.empty()) frame.damage = "a frame has no data";
    const bool own_damage = frame.damage != nullptr;
    if (spoilt && !own_damage && (frame.blends || frame.area.size != size())) {
      frame.damage = "a frame is drawn over a damaged one";
    }
    if (own_damage || frame.dispose != ApngFrame::Dispose::previous)
      spoilt = frame.damage != nullptr;
  }
}

Size PngChunks::size() const {
  return {static_cast<int>(big_endian(header_.substr(0, 4))),
          static_cast<int>(big_endian(header_.substr(4, 4)))};
}

bool PngChunks::suits_transparency(size_t bytes) const {
  if (colour_type() & has_palette) return bytes <= palette_.size() / 3;
  return bits() >= 8 && !(colour_type() & has_alpha) &&
         bytes == (colour_type() & has_colour ? 6 : 2);
}

Picture PngChunks::picture() const {
  Picture picture{.size = size(), .orientation = orientation_};
  if (colour_type() & has_palette) {
    // Programs that shrink PNG files give grey ones a palette.
    for (size_t i = 0; i < palette_.size(); ++i) {
      if (palette_[i] != palette_[i - i % 3]) picture.channels = 3;
    }
    return picture;
  }
  // The decoder scales samples of two and four bits up to eight.
  picture.largest = bits() == 1 ? 1 : bits() <= 8 ? UINT8_MAX : UINT16_MAX;
  const bool alpha = (colour_type() & has_alpha) || !transparency_.empty();
  picture.channels = delivered_channels(colour_type() & has_colour, alpha ? 4 : 3, bits());
  return picture;
}

std::string PngChunks::start_of_file(Size size) const {
  std::string file(png_signature);
  file += chunk("IHDR" + big_endian_bytes(size.width) + big_endian_bytes(size.height) +
                std::string(header_.substr(8)));
  if (colour_type() & has_palette) file += chunk("PLTE" + std::string(palette_));
  if (!transparency_.empty()) file += chunk("tRNS" + std::string(transparency_));
  return file;
}

std::string PngChunks::as_still() const {
  std::string file = start_of_file(size());
  for (const std::string_view whole : data_) file += whole;
  return std::move(file) + chunk("IEND");
}

std::string PngChunks::as_still(const ApngFrame& frame) const {
  std::string data = "IDAT";
  for (const std::string_view part : frame.data) data += part;
  return start_of_file(frame.area.size) + chunk(data) + chunk("IEND");
}

}  // namespace fl
