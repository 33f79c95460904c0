// What V4L2, libcamera, GenICam, FFmpeg and GStreamer call our formats.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "format/pixel_format.hpp"

namespace fl {
namespace {

using NameList = std::vector<std::string>;

std::string v4l2_fourcc(SampleLayout samples, size_t pattern) {
  using Row = std::array<const char*, 4>;
  constexpr std::array unpacked{
      Row{"RGGB", "GRBG", "GBRG", "BA81"}, Row{"RG10", "BA10", "GB10", "BG10"},
      Row{"RG12", "BA12", "GB12", "BG12"}, Row{"RG14", "GR14", "GB14", "BG14"},
      Row{"RG16", "GR16", "GB16", "BYR2"}};
  if (samples.packing == Packing::none) return unpacked.at(samples.bits / 2 - 4).at(pattern);
  const auto depth = static_cast<char>('A' + samples.bits - 10);
  return {'p', "RgGB"[pattern], depth, depth};
}

NameList bayer_names(const PixelFormat& format) {
  const size_t pattern = format.cfa.red_x + 2 * format.cfa.red_y;
  const std::string cell = std::array{"RGGB", "GRBG", "GBRG", "BGGR"}.at(pattern);
  const std::string bits = std::to_string(format.samples.bits);
  const std::string genicam = "Bayer" + cell.substr(0, 2) + bits;
  const std::string v4l2 = "S" + cell + bits;
  const std::string ours = lower_case(cell) + bits;
  switch (format.samples.packing) {
    case Packing::none: {
      const std::string order = bits == "8" ? "" : "le";
      return {genicam, v4l2, v4l2_fourcc(format.samples, pattern), "bayer_" + ours + order,
              bits == "8" ? lower_case(cell) : ours + order};
    }
    case Packing::big_endian: return {"bayer_" + ours + "be"};
    case Packing::mipi: return {v4l2 + "P", v4l2 + "_CSI2P", v4l2_fourcc(format.samples, pattern)};
    case Packing::pfnc: return {genicam + "p"};
    case Packing::gige: return {genicam + "Packed"};
  }
  return {};
}

NameList mono_names(SampleLayout samples) {
  const std::string bits = std::to_string(samples.bits);
  switch (samples.packing) {
    case Packing::none:
      if (samples.bits == 8) return {"Mono8", "gray", "GREY", "Y8", "R8"};
      return {"Mono" + bits, "Y" + bits, "R" + bits, "gray" + bits + "le", "GRAY" + bits + "_LE"};
    case Packing::big_endian: return {"Y" + bits + "_BE", "GRAY" + bits + "_BE"};
    case Packing::mipi: return {"Y" + bits + "P", "R" + bits + "_CSI2P"};
    case Packing::pfnc: return {"Mono" + bits + "p"};
    case Packing::gige: return {"Mono" + bits + "Packed"};
  }
  return {};
}

NameList vendors_names(const PixelFormat& format) {
  if (format.raw() && format.samples.shift == 0) {
    return format.family == Family::mono ? mono_names(format.samples) : bayer_names(format);
  }
  const std::map<std::string, NameList> pictures{
      {"rgb", {"RGB8", "rgb24", "RGB3", "RGB8Packed"}},
      {"bgr", {"BGR8", "bgr24", "BGR3", "BGR8Packed"}},
      {"rgba", {"RGBa8", "RGBx", "rgb0", "AB24", "XB24"}},
      {"bgra", {"BGRa8", "BGRx", "bgr0", "AR24", "XR24"}},
      {"rgb16", {"rgb48", "rgb48le"}},
      {"bgr16", {"bgr48", "bgr48le"}},
      {"rgb16be", {"rgb48be"}},
      {"rgb_planar", {"RGB8_Planar"}},
      {"gray_f32", {"grayf32", "grayf32le"}},
      {"yuyv", {"YUY2", "yuyv422"}},
      {"uyvy", {"uyvy422"}},
      {"i420", {"yuv420p", "YU12"}},
      {"p010", {"p010le"}},
      {"i010", {"yuv420p10", "yuv420p10le"}}};
  const auto found = pictures.find(format.name);
  return found == pictures.end() ? NameList{} : found->second;
}

/// One meaning of a name.
struct Meaning {
  const PixelFormat* format;
  std::string spelling{};  ///< In exactly this letter case, the name has only this meaning.
  std::string whose{};
};

struct Names {
  std::map<std::string, std::vector<Meaning>> meanings;

  Names() {
    for (const PixelFormat& format : all_formats()) {
      add(format.name, {&format, format.name});
      for (const std::string& name : vendors_names(format)) add(name, {&format, name, name});
      if (format.raw()) add_ambiguous(format);
    }
  }

  void add(const std::string& name, const Meaning& meaning) {
    std::vector<Meaning>& known = meanings[lower_case(name)];
    if (std::ranges::count(known, meaning.format, &Meaning::format) == 0) known.push_back(meaning);
  }

  /// Names that people use for more than one layout.
  void add_ambiguous(const PixelFormat& format) {
    const std::string cell = format.name.substr(0, 4);
    if (format.samples.packed()) {
      const std::string stem = cell + std::to_string(format.samples.bits);
      const char* const vendor = format.samples.packing == Packing::mipi   ? "MIPI, as V4L2's"
                                 : format.samples.packing == Packing::pfnc ? "GenICam's"
                                                                           : "GigE Vision's";
      const Meaning meaning{&format, "", fmt::format("{} {}", vendor, vendors_names(format)[0])};
      if (format.samples.packing != Packing::gige) add(stem + "p", meaning);
      add(stem + "packed", meaning);
      add(stem + "_packed", meaning);
    } else if (format.family == Family::bayer && format.samples.bits == 8) {
      add("Bayer" + cell.substr(0, 2), {&format, "", "at 8 bits, as GenICam names it"});
      add("Bayer" + std::string{cell[3], cell[2]}, {&format, "", "at 8 bits, as OpenCV names it"});
    }
  }
};

/// The names closest to a mistyped one; failing that, one of each kind.
NameList near_names(const Names& names, const std::string& wanted) {
  constexpr int furthest = 3;
  constexpr size_t most = 5;
  NameList near;
  for (int distance = 1; distance <= furthest && near.empty(); ++distance) {
    for (const auto& [key, meanings] : names.meanings) {
      if (std::abs(std::ssize(wanted) - std::ssize(key)) > distance) continue;
      const std::string& spelling = meanings.front().spelling;
      if (near.size() < most && !spelling.empty() && edit_distance(wanted, key) == distance) {
        near.push_back(spelling);
      }
    }
  }
  if (!near.empty()) return near;
  return {"rggb8", "grbg8", "gbrg10", "bggr12_mipi", "BayerRG12p", "gray8", "rgb", "bgra", "nv12"};
}

}  // namespace

const PixelFormat& find_format(std::string_view name) {
  const auto& names = immortal<Names>();
  while (name.ends_with(' ')) name.remove_suffix(1);  // As in the fourcc "Y16 ".
  const std::string key = lower_case(name);
  const auto found = names.meanings.find(key);
  if (found == names.meanings.end()) {
    fail(Fault::argument, "unknown pixel format '{}'; did you mean {}?", name,
         list_alternatives(near_names(names, key)));
  }
  NameList choices;
  for (const Meaning& meaning : found->second) {
    if (found->second.size() == 1 || meaning.spelling == name) return *meaning.format;
    choices.push_back(fmt::format("{} ({})", meaning.format->name, meaning.whose));
  }
  fail(Fault::argument, "the pixel format '{}' could mean {}; name one of those", name,
       list_alternatives(choices));
}

}  // namespace fl
