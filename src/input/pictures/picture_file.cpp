#include "input/pictures/picture_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/spelling.hpp"

namespace fl {
namespace {

static_assert(std::endian::native == std::endian::little, "decoders store the host's words");

const PixelFormat& own_format(const Picture& picture) {
  if (picture.floating) return find_format(picture.channels == 1 ? "gray_f32" : "rgb_f32");
  const char* const name = picture.channels == 1 ? "gray8" : picture.channels == 3 ? "rgb" : "rgba";
  return *with_samples(find_format(name), {picture.deep() ? 16 : 8, picture.order});
}

/// The user's pattern and depth, in the file's byte order.
const PixelFormat& declared_format(const std::string& name, const Picture& picture,
                                   const PixelFormat& declared) {
  if (&declared == &own_format(picture)) return declared;
  const bool grey = picture.channels == 1;
  const bool same_kind =
      grey ? declared.raw()
           : declared.family == Family::rgb && declared.channels == picture.channels;
  const SampleLayout samples{declared.samples.bits, picture.order, declared.samples.shift};
  const bool integers = declared.sample_kind == SampleKind::unsigned_integer;
  if (same_kind && integers && (picture.floating || (samples.bits > 8) == picture.deep())) {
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
  if (current.floating) return info;
  const int white = current.largest >> format->samples.shift;
  if (white < format->samples.largest()) info.look.white = static_cast<float>(white);
  return info;
}

bool is_damage(const Error& error) {
  return error.fault() == Fault::input && !dynamic_cast<const FaultAfterFrames*>(&error);
}

std::string describe(const Picture& picture) {
  const char* const kind = picture.channels == 1 ? "grey" : picture.channels == 3 ? "RGB" : "RGBA";
  const auto [width, height] = picture.size;
  if (picture.floating) return fmt::format("{}x{} floating-point {}", width, height, kind);
  const auto bits = std::bit_width(static_cast<unsigned>(picture.largest));
  const bool full = picture.largest == (1 << bits) - 1;
  return fmt::format("{}x{} {}-bit {}{}", width, height, bits, kind,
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

bool store_channel(const Image& image, Point start, int channel, std::span<const float> samples,
                   int step) {
  const PixelFormat& format = *image.spec.format;
  if (format.sample_kind == SampleKind::floating) {
    const size_t pixel_bytes = sizeof(float) * format.channels;
    uint8_t* to = image.planes[0].row(start.y) + start.x * pixel_bytes + channel * sizeof(float);
    for (size_t i = 0; i < samples.size(); i += step, to += pixel_bytes) {
      std::memcpy(to, &samples[i], sizeof(float));
    }
    return true;
  }
  const float largest = format.sample_bytes() == 1 ? UINT8_MAX : UINT16_MAX;
  std::vector<uint16_t> words;
  for (size_t i = 0; i < samples.size(); i += step) {
    if (samples[i] != std::floor(std::clamp(samples[i], 0.0F, largest))) return false;
    words.push_back(static_cast<uint16_t>(samples[i]));
  }
  store_channel(image, start, channel, words);
  return true;
}

}  // namespace fl
