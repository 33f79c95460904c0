#include "input/pictures/picture_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

static_assert(std::endian::native == std::endian::little, "decoders store the host's words");

const PixelFormat& own_format(const Picture& picture) {
  const char* const name = picture.channels == 1 ? "gray8" : picture.channels == 3 ? "rgb" : "rgba";
  return *with_samples(find_format(name), {picture.deep() ? 16 : 8, picture.order});
}

/// The user's pattern and depth, in the file's byte order.
const PixelFormat& declared_format(const std::string& name, const Picture& picture,
                                   const PixelFormat& declared) {
  const bool grey = picture.channels == 1;
  const bool same_kind =
      grey ? declared.raw()
           : declared.family == Family::rgb && declared.channels == picture.channels;
  const SampleLayout samples{declared.samples.bits, picture.order, declared.samples.shift};
  if (same_kind && (samples.bits > 8) == picture.deep()) {
    if (const PixelFormat* const format = with_samples(declared, samples)) return *format;
  }
  std::string way_out = "leave out " + option("format");
  if (grey && same_kind) {
    way_out = "give the depth of its samples, as in " +
              option("format", tightest_format(declared, picture.largest).name);
    if (picture.largest > 1023) way_out += " or " + with_samples(declared, {10})->name;
  } else if (declared.raw()) {
    way_out += ", or save the mosaic as a grey picture";
  }
  fail(Fault::argument, "{} holds a {} picture, which cannot be {}; {}", name, describe(picture),
       declared.name, way_out);
}

}  // namespace

SourceInfo PictureFile::interpret(const std::string& name, const SourceOptions& options) const {
  const Picture current = picture();
  const PixelFormat* format =
      options.format ? &declared_format(name, current, *options.format) : &own_format(current);
  if (options.shift != 0) format = &with_shift(*format, options.shift);

  SourceInfo info{.spec = {format, current.size}};
  const int white = current.largest >> format->samples.shift;
  if (white < format->samples.largest()) info.look.white = static_cast<float>(white);
  return info;
}

void PictureFile::announce(const std::string& name, const SourceOptions& options) const {
  if (options.format || picture().channels != 1) return;
  inform("{} is read as grey; if it is a mosaic, give its pattern and depth, such as {}", name,
         option("format", tightest_format(find_format("rggb8"), picture().largest).name));
}

std::string describe(const Picture& picture) {
  const auto bits = std::bit_width(static_cast<unsigned>(picture.largest));
  const bool full = picture.largest == (1 << bits) - 1;
  return fmt::format("{}x{} {}-bit {}{}", picture.size.width, picture.size.height, bits,
                     picture.channels == 1   ? "grey"
                     : picture.channels == 3 ? "RGB"
                                             : "RGBA",
                     full ? "" : fmt::format(" (up to {})", picture.largest));
}

void validate_size(const std::string& name, int64_t width, int64_t height) {
  if (std::min(width, height) < 1 || std::max(width, height) > max_picture_side) {
    fail(Fault::input, "{} claims a size of {}x{}; each side must be 1 to {}", name, width, height,
         max_picture_side);
  }
}

int delivered_channels(bool colour, int stored, int bits) {
  return !colour ? 1 : stored > 3 && bits <= 8 ? 4 : 3;
}

const PixelFormat& tightest_format(const PixelFormat& like, int largest) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(largest)));
  return *with_samples(like, {std::max(8, bits + bits % 2)});
}

void store_channel(const Image& image, Point start, int channel, std::span<const uint16_t> samples,
                   int step) {
  const size_t sample_bytes = image.spec.format->sample_bytes();
  const size_t pixel_bytes = sample_bytes * image.spec.format->channels;
  uint8_t* to = image.planes[0].row(start.y) + start.x * pixel_bytes + channel * sample_bytes;
  if (sample_bytes == 1) {
    for (size_t i = 0; i < samples.size(); i += step, to += pixel_bytes) *to = samples[i];
  } else {
    for (size_t i = 0; i < samples.size(); i += step, to += pixel_bytes) {
      std::memcpy(to, &samples[i], sizeof(uint16_t));
    }
  }
}

bool ends_at(InputFile& file, int64_t offset) {
  std::array<uint8_t, 3> bytes{};
  const std::string_view rest(reinterpret_cast<const char*>(bytes.data()),
                              file.peek_at(offset, bytes));
  return rest.empty() || rest == "\n" || rest == "\r\n";
}

std::optional<int64_t> count_pictures(InputFile& file, int64_t wanted,
                                      const std::function<int64_t(int64_t)>& bytes_at) {
  if (!file.remaining()) return std::nullopt;
  int64_t count = 1;
  for (int64_t offset = bytes_at(0); count != wanted && !ends_at(file, offset); ++count) {
    try {
      offset += bytes_at(offset);
    } catch (const Error& error) {
      fail_after(count, error);
    }
  }
  return count;
}

void fail_after(int64_t whole, const Error& error) {
  throw FaultAfterFrames(
      error.fault(), fmt::format("after {}, {}.", count_of(whole, "whole picture"), error.what()),
      whole);
}

}  // namespace fl
