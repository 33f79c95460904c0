#include "input/pictures/tiff_stack.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"

namespace fl {
namespace {

/// The text after `key`, up to any of `ends`. Empty if there is no such key.
std::string_view value_of(std::string_view text, std::string_view key, std::string_view ends) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find_first_of(ends));
}

int64_t length_in(std::string_view text) {
  return std::max(parse_number<int>(text).value_or(1), 1);
}

std::optional<FrameRate> usable_rate(double fps) {
  return fps >= 0.001 && fps <= 100'000 ? std::optional(FrameRate::from_fps(fps)) : std::nullopt;
}

/// From the time between pictures, in a unit as ImageJ or OME spells it. An empty unit means
/// seconds.
std::optional<FrameRate> rate_of(std::string_view interval, std::string_view unit) {
  using Unit = std::pair<std::string_view, double>;
  static constexpr auto units = std::to_array<Unit>({{"", 1},
                                                     {"s", 1},
                                                     {"sec", 1},
                                                     {"ms", 1e-3},
                                                     {"msec", 1e-3},
                                                     {"us", 1e-6},
                                                     {"\u00b5s", 1e-6},
                                                     {"min", 60}});
  const auto* const known = std::ranges::find(units, unit, &Unit::first);
  const double count = parse_number<double>(interval).value_or(0);
  return known == units.end() || count <= 0 ? std::nullopt
                                            : usable_rate(1 / (count * known->second));
}

struct Axes {
  int64_t channels = 1;
  int64_t slices = 1;
  int64_t times = 1;
  int64_t series = 1;

  std::string mixed() const {
    std::vector<std::string> parts;
    if (series > 1) parts.push_back(fmt::format("{} series", series));
    if (channels > 1) parts.push_back(count_of(channels, "channel"));
    if (slices > 1) parts.push_back(count_of(slices, "slice"));
    if (times > 1) parts.push_back(count_of(times, "time point"));
    if (channels == 1 && parts.size() < 2) return {};
    return fmt::format("{}", fmt::join(parts, " and "));
  }
};

TiffStack read_imagej(std::string_view text, int samples) {
  const auto value = [&](std::string_view key) {
    return value_of(text, fmt::format("\n{}=", key), "\r\n");
  };
  Axes axes{length_in(value("channels")), length_in(value("slices")), length_in(value("frames"))};
  TiffStack stack{.pictures = length_in(value("images"))};
  if (axes.channels == samples && stack.pictures == axes.slices * axes.times) axes.channels = 1;
  stack.mixed_axes = axes.mixed();
  stack.rate = usable_rate(parse_number<double>(value("fps")).value_or(0));
  if (!stack.rate && axes.times > 1) stack.rate = rate_of(value("finterval"), value("tunit"));
  return stack;
}

/// The text from the start of each XML element of that name, in any namespace, to the next.
std::vector<std::string_view> elements(std::string_view xml, std::string_view name) {
  std::vector<std::string_view> found;
  for (size_t at = xml.find('<'); at != std::string_view::npos; at = xml.find('<', at + 1)) {
    const std::string_view rest = xml.substr(at + 1);
    std::string_view tag = rest.substr(0, rest.find_first_of(" \t\r\n<>/"));
    tag.remove_prefix(tag.find(':') + 1);
    if (tag != name) continue;
    if (!found.empty()) found.back().remove_suffix(rest.size());
    found.push_back(rest);
  }
  return found;
}

std::string_view attribute(std::string_view element, std::string_view name) {
  const std::string_view value =
      value_of(element.substr(0, element.find('>')), fmt::format("{}=", name), " \t\r\n/");
  return value.size() < 2 ? "" : value.substr(1, value.size() - 2);
}

/// A data set may be spread over files, each with the description of them all. Returns the axes of
/// the planes in the file with this UUID, if there are any.
std::optional<Axes> axes_in_file(std::string_view pixels, std::string_view uuid, int samples) {
  const Axes whole{std::max<int64_t>(length_in(attribute(pixels, "SizeC")) / samples, 1),
                   length_in(attribute(pixels, "SizeZ")), length_in(attribute(pixels, "SizeT"))};
  std::set<std::string_view> channels;
  std::set<std::string_view> slices;
  std::set<std::string_view> times;
  int64_t planes = 0;
  bool spread = false;
  for (const std::string_view data : elements(pixels, "TiffData")) {
    const std::vector<std::string_view> place = elements(data, "UUID");
    if (!uuid.empty() && !place.empty() && value_of(place[0], ">", "<") != uuid) {
      spread = true;
      continue;
    }
    channels.insert(attribute(data, "FirstC"));
    slices.insert(attribute(data, "FirstZ"));
    times.insert(attribute(data, "FirstT"));
    planes = std::max(planes, length_in(attribute(data, "PlaneCount")));
  }
  if (!spread) return whole;
  if (planes == 0) return std::nullopt;
  Axes own{std::ssize(channels), std::ssize(slices), std::ssize(times)};
  // A run of planes goes along the axes in their order, such as XYZCT.
  for (const char axis : attribute(pixels, "DimensionOrder")) {
    if (axis != 'C' && axis != 'Z' && axis != 'T') continue;
    const auto length = axis == 'C' ? &Axes::channels : axis == 'Z' ? &Axes::slices : &Axes::times;
    own.*length = std::max(own.*length, std::min(planes, whole.*length));
    planes = (planes + whole.*length - 1) / whole.*length;
  }
  return own;
}

TiffStack read_ome(std::string_view xml, int samples) {
  const std::string_view uuid = attribute(elements(xml, "OME").front(), "UUID");
  Axes most{.series = 0};
  std::optional<FrameRate> rate;
  for (const std::string_view pixels : elements(xml, "Pixels")) {
    if (const std::optional<Axes> axes = axes_in_file(pixels, uuid, samples)) {
      most = {std::max(most.channels, axes->channels), std::max(most.slices, axes->slices),
              std::max(most.times, axes->times), most.series + 1};
      rate = rate_of(attribute(pixels, "TimeIncrement"), attribute(pixels, "TimeIncrementUnit"));
    }
  }
  return {.mixed_axes = most.mixed(), .rate = most.times > 1 ? rate : std::nullopt};
}

/// As in {"shape": [6, 2, 48, 64], "axes": "TCYX"}. The last lengths are those of one picture.
TiffStack read_shape(std::string_view json, int64_t picture_samples) {
  std::vector<int64_t> shape;
  for (std::string_view rest = value_of(json, "\"shape\": [", "]"); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(", "));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (!word.empty()) shape.push_back(length_in(word));
  }
  for (int64_t inner = 1; inner < picture_samples && !shape.empty(); shape.pop_back()) {
    inner = std::min<int64_t>(inner, INT32_MAX) * shape.back();
  }
  const size_t channel_axis = value_of(json, R"("axes": ")", "\"").find('C');
  const int64_t channels = channel_axis < shape.size() ? shape[channel_axis] : 1;
  std::erase(shape, 1);
  TiffStack stack;
  for (const int64_t length : shape) {
    stack.pictures = std::min<int64_t>(stack.pictures * length, INT32_MAX);
  }
  if (channels > 1) {
    stack.mixed_axes = count_of(channels, "channel");
  } else if (shape.size() > 1) {
    stack.mixed_axes =
        fmt::format("{} pictures, such as time points by channels", fmt::join(shape, " by "));
  }
  return stack;
}

}  // namespace

TiffStack read_tiff_stack(const TiffFile& file) {
  const auto* const description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string_view text = description ? description : "";
  const int samples = std::max<int>(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL), 1);
  if (text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")) return read_imagej(text, samples);
  if (!elements(text, "OME").empty()) return read_ome(text, samples);
  if (text.starts_with('{')) {
    const auto side = [&](uint32_t tag) -> int64_t {
      return std::min<uint32_t>(file.field<uint32_t>(tag), UINT16_MAX);
    };
    // Each series then has one directory, however many pictures it holds.
    if (text.find(R"("truncated": true)") != std::string_view::npos &&
        !TIFFLastDirectory(file.handle())) {
      return {.mixed_axes = "several series"};
    }
    return read_shape(text, side(TIFFTAG_IMAGEWIDTH) * side(TIFFTAG_IMAGELENGTH) * samples);
  }
  constexpr uint32_t metamorph_planes_tag = 33629;  // UIC2, with a value for each plane.
  return {.pictures = std::max<int64_t>(std::ssize(file.numbers(metamorph_planes_tag)), 1)};
}

}  // namespace fl
