#include "format/pixel_format.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

/// `cell` spells the top-left 2x2 cell row by row, as everyone but OpenCV does.
PixelFormat bayer8(const std::string& cell) {
  const auto red = static_cast<int>(cell.find('R'));
  const std::string ours = lower_case(cell) + "8";
  return {.name = ours,
          .aliases = {"Bayer" + cell.substr(0, 2) + "8", "S" + cell + "8", "bayer_" + ours},
          .family = Family::bayer,
          .pattern = {red % 2, red / 2}};
}

/// "u8", "i32", "f16x4" and so on.
void add_arrays(std::vector<PixelFormat>& formats) {
  using enum SampleKind;
  for (const auto& [letter, kind] :
       {std::pair{'u', unsigned_integer}, {'i', signed_integer}, {'f', floating}}) {
    for (int bytes = kind == floating ? 2 : 1; bytes <= 8; bytes *= 2) {
      for (int channels = 1; channels <= 4; ++channels) {
        const std::string suffix = channels > 1 ? fmt::format("x{}", channels) : "";
        formats.push_back({.name = fmt::format("{}{}{}", letter, 8 * bytes, suffix),
                           .family = Family::array,
                           .channels = channels,
                           .sample_bytes = bytes,
                           .sample_kind = kind});
      }
    }
  }
}

struct Catalogue {
  std::vector<PixelFormat> formats{
      bayer8("RGGB"),
      bayer8("GRBG"),
      bayer8("GBRG"),
      bayer8("BGGR"),
      {.name = "gray8", .aliases = {"Mono8", "gray", "GREY"}},
      {.name = "rgb", .aliases = {"RGB8", "rgb24"}, .channels = 3},
      {.name = "bgr", .aliases = {"BGR8", "bgr24"}, .channels = 3, .blue_first = true},
      {.name = "rgba", .aliases = {"RGBa8"}, .channels = 4},
      {.name = "bgra", .aliases = {"BGRa8"}, .channels = 4, .blue_first = true},
      {.name = "nv12", .family = Family::yuv420, .planes = 2},
      {.name = "i420", .aliases = {"yuv420p", "YU12"}, .family = Family::yuv420, .planes = 3},
  };

  struct Name {
    std::string spelling;
    const PixelFormat* format;
  };
  std::map<std::string, Name> by_lower_case;

  Catalogue() {
    add_arrays(formats);
    for (const PixelFormat& format : formats) {
      by_lower_case[lower_case(format.name)] = {format.name, &format};
      for (const std::string& alias : format.aliases) {
        by_lower_case[lower_case(alias)] = {alias, &format};
      }
    }
  }
};

/// The names closest to a mistyped one; failing that, each picture format's own.
std::vector<std::string> near_names(const Catalogue& catalogue, const std::string& wanted) {
  constexpr int furthest = 3;
  constexpr size_t most = 5;
  std::vector<std::string> names;
  for (int distance = 1; distance <= furthest && names.empty(); ++distance) {
    for (const auto& [key, name] : catalogue.by_lower_case) {
      if (names.size() < most && edit_distance(wanted, key) == distance) {
        names.push_back(name.spelling);
      }
    }
  }
  if (names.empty()) {
    for (const PixelFormat& format : catalogue.formats) {
      if (format.family != Family::array) names.push_back(format.name);
    }
  }
  return names;
}

}  // namespace

const PixelFormat& format_at(const PixelFormat& format, int x, int y) {
  if (format.family != Family::bayer) return format;
  const BayerPattern shifted{format.pattern.red_x ^ (x & 1), format.pattern.red_y ^ (y & 1)};
  return *std::ranges::find_if(immortal<Catalogue>().formats, [&](const PixelFormat& other) {
    return other.family == Family::bayer && other.pattern == shifted;
  });
}

const PixelFormat& find_format(std::string_view name) {
  const auto& catalogue = immortal<Catalogue>();
  const std::string key = lower_case(name);
  const auto found = catalogue.by_lower_case.find(key);
  if (found == catalogue.by_lower_case.end()) {
    fail(Fault::argument, "unknown pixel format '{}'; did you mean {}?", name,
         list_alternatives(near_names(catalogue, key)));
  }
  return *found->second.format;
}

}  // namespace fl
