#include "format/pixel_format.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace fl {
namespace {

using enum SampleKind;

std::vector<SampleLayout> raw_layouts() {
  std::vector<SampleLayout> layouts{{8}};
  for (int bits = 10; bits <= word_bits; bits += 2) {
    for (int shift = 0; bits + shift <= word_bits; ++shift) {
      layouts.push_back({bits, Packing::none, shift});
      layouts.push_back({bits, Packing::big_endian, shift});
    }
    if (bits <= 14) layouts.insert(layouts.end(), {{bits, Packing::mipi}, {bits, Packing::pfnc}});
    if (bits <= 12) layouts.push_back({bits, Packing::gige});
  }
  return layouts;
}

/// "rggb10", "rggb10be", "rggb10_shift6", "gray12_mipi" and so on. A mosaic is named by its
/// top-left cell, row by row, as everyone but OpenCV does.
void add_raw(std::vector<PixelFormat>& formats) {
  constexpr std::array suffixes{"", "be", "_mipi", "_pfnc", "_gige"};
  for (const SampleLayout samples : raw_layouts()) {
    for (const std::string_view cell : {"rggb", "grbg", "gbrg", "bggr", "gray"}) {
      const bool mono = cell == "gray";
      const auto red = mono ? 0 : static_cast<int>(cell.find('r'));
      formats.push_back(
          {.name = fmt::format("{}{}{}{}", cell, samples.bits,
                               suffixes.at(static_cast<size_t>(samples.packing)),
                               samples.shift > 0 ? fmt::format("_shift{}", samples.shift) : ""),
           .family = mono ? Family::mono : Family::bayer,
           .samples = samples,
           .cfa = {red % 2, red / 2}});
    }
  }
}

/// "u8", "i32", "f16x4" and so on.
void add_arrays(std::vector<PixelFormat>& formats) {
  for (const auto& [letter, kind] :
       {std::pair{'u', unsigned_integer}, {'i', signed_integer}, {'f', floating}}) {
    for (int bits = kind == floating ? 16 : 8; bits <= 64; bits *= 2) {
      for (int channels = 1; channels <= 4; ++channels) {
        const std::string suffix = channels > 1 ? fmt::format("x{}", channels) : "";
        formats.push_back({.name = fmt::format("{}{}{}", letter, bits, suffix),
                           .family = Family::array,
                           .channels = channels,
                           .samples = {bits},
                           .sample_kind = kind});
      }
    }
  }
}

struct Catalogue {
  std::vector<PixelFormat> formats{
      {.name = "rgb", .channels = 3},
      {.name = "bgr", .channels = 3, .blue_first = true},
      {.name = "rgba", .channels = 4},
      {.name = "bgra", .channels = 4, .blue_first = true},
      {.name = "rgb16", .channels = 3, .samples = {16}},
      {.name = "bgr16", .channels = 3, .samples = {16}, .blue_first = true},
      {.name = "rgb16be", .channels = 3, .samples = {16, Packing::big_endian}},
      {.name = "rgb_f16", .channels = 3, .samples = {16}, .sample_kind = floating},
      {.name = "rgb_f32", .channels = 3, .samples = {32}, .sample_kind = floating},
      {.name = "bgr_f16",
       .channels = 3,
       .samples = {16},
       .sample_kind = floating,
       .blue_first = true},
      {.name = "bgr_f32",
       .channels = 3,
       .samples = {32},
       .sample_kind = floating,
       .blue_first = true},
      {.name = "rgb_planar", .planes = 3},
      {.name = "rgb16_planar", .planes = 3, .samples = {16}},
      {.name = "rgb_planar_f16", .planes = 3, .samples = {16}, .sample_kind = floating},
      {.name = "rgb_planar_f32", .planes = 3, .samples = {32}, .sample_kind = floating},
      {.name = "gray_f32", .family = Family::mono, .samples = {32}, .sample_kind = floating},
      {.name = "nv12", .family = Family::yuv420, .planes = 2},
      {.name = "i420", .family = Family::yuv420, .planes = 3},
      {.name = "p010", .family = Family::yuv420, .planes = 2, .samples = {10, Packing::none, 6}},
      {.name = "i010", .family = Family::yuv420, .planes = 3, .samples = {10}},
      {.name = "yuyv", .family = Family::yuv422, .channels = 2},
      {.name = "uyvy", .family = Family::yuv422, .channels = 2, .chroma_first = true},
  };

  Catalogue() {
    add_raw(formats);
    add_arrays(formats);
  }
};

const PixelFormat* find_variant(const PixelFormat& format, SampleLayout samples, CfaPattern cfa) {
  const auto found = std::ranges::find_if(all_formats(), [&](const PixelFormat& other) {
    return other.samples == samples && other.cfa == cfa && other.family == format.family &&
           other.planes == format.planes && other.channels == format.channels &&
           other.sample_kind == format.sample_kind && other.blue_first == format.blue_first &&
           other.chroma_first == format.chroma_first;
  });
  return found == all_formats().end() ? nullptr : &*found;
}

}  // namespace

const std::vector<PixelFormat>& all_formats() {
  return immortal<Catalogue>().formats;
}

const PixelFormat& format_at(const PixelFormat& format, int x, int y) {
  if (format.family != Family::bayer) return format;
  return *find_variant(format, format.samples,
                       {format.cfa.red_x ^ (x & 1), format.cfa.red_y ^ (y & 1)});
}

const PixelFormat* with_samples(const PixelFormat& format, SampleLayout samples) {
  return find_variant(format, samples, format.cfa);
}

const PixelFormat& with_shift(const PixelFormat& format, int shift) {
  const int bits = format.samples.bits;
  if (!format.raw() || format.sample_bytes() != 2 || bits == word_bits) {
    fail(Fault::argument,
         "a shift is for 10, 12 or 14 bits in 16-bit words, as in rggb10, and {} has no spare bits",
         format.name);
  }
  if (shift < 0 || shift > word_bits - bits) {
    fail(Fault::argument, "a shift of {} is outside 0 to {}, the spare bits of {}", shift,
         word_bits - bits, format.name);
  }
  return *with_samples(format, {bits, format.samples.packing, shift});
}

}  // namespace fl
