#include "calibrate/calibrate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <filesystem>

#include "calibrate/colour_fit.hpp"
#include "console.hpp"
#include "failure.hpp"
#include "paths.hpp"
#include "saved_config.hpp"

namespace cli {
namespace {

using framelane::DevelopOptions;

/// The mean of the first frames, placed as `convert` would place it, and with no colour stage.
chart::Picture read_linear(framelane::Source& source, DevelopOptions options) {
  const DevelopOptions none;
  std::tie(options.wb, options.ccm, options.gamma, options.automatic) =
      std::tie(none.wb, none.ccm, none.gamma, none.automatic);
  options.fixed = FL_FIXED_WB | FL_FIXED_CCM;
  const framelane::Size size = framelane::developed_size(source.spec(), "rgb_f32", options);
  chart::Picture picture{
      size, std::vector<std::array<float, 3>>(static_cast<size_t>(size.width) * size.height)};
  framelane::Developer developer(options, framelane::cpu);
  const framelane::Frame developed({size, "rgb_f32"});
  constexpr int most_frames = 16;
  for (int count = 1; count <= most_frames; ++count) {
    const std::optional<framelane::Frame> frame = source.read();
    if (!frame) break;
    developer.develop(*frame, developed);
    const framelane::ReadAccess pixels = developed.read();
    auto mean = picture.pixels.begin();
    for (int y = 0; y < size.height; ++y) {
      const auto* sample = reinterpret_cast<const float*>(pixels.row(y));
      for (int x = 0; x < size.width; ++x) {
        for (float& channel : *mean++) channel += (*sample++ - channel) / static_cast<float>(count);
      }
    }
  }
  return picture;
}

struct Calibrated {
  chart::Grid grid;
  chart::Patches patches;
  ColourSettings settings;
  ColourError error;
};

/// The chart lies the way in which its colours fit best.
Calibrated fit_chart(const chart::Picture& picture, const ChartSettings& chart, bool finds_black) {
  chart::Corners corners{};
  for (size_t i = 0; i < corners.size(); ++i) {
    const chart::Point at = corners.at(i) = {chart.corners.at(2 * i), chart.corners.at(2 * i + 1)};
    if (at.x < 0 || at.y < 0 || at.x > picture.size.width || at.y > picture.size.height) {
      wrong_call(fmt::format("--corners: ({:g}, {:g}) is outside the picture, which is {}x{}", at.x,
                             at.y, picture.size.width, picture.size.height));
    }
  }
  const std::vector<chart::Corners> ways = chart::orientations(corners);
  if (ways.empty()) wrong_call("--corners: these are not the four corners of a chart");
  std::optional<Calibrated> best;
  for (const chart::Corners& way : ways) {
    const chart::Grid grid(way);
    const chart::Patches patches = chart::measure(picture, grid);
    const std::optional<ColourSettings> settings = fit_colours(patches, finds_black);
    if (!settings) continue;
    const ColourError error(patches, *settings);
    if (!best || error.mean < best->error.mean) best = {grid, patches, *settings, error};
  }
  if (!best)
    throw framelane::Error(FL_ERROR_INPUT,
                           "too many of the chart's patches are clipped or unlit; check the "
                           "corners, the levels and the exposure");
  return *best;
}

void write_sheet(chart::Picture picture, const Calibrated& found, const std::string& path,
                 bool overwrite) {
  for (std::array<float, 3>& pixel : picture.pixels) {
    const fl::Vector3 rgb = found.settings.apply({pixel[0], pixel[1], pixel[2]});
    for (size_t c = 0; c < 3; ++c)
      pixel.at(c) = static_cast<float>(std::clamp(rgb.at(c) * found.error.exposure, 0.0, 1.0));
  }
  chart::draw(found.grid, found.patches, picture);
  const framelane::Frame frame({picture.size, "rgb_f32"});
  {
    const framelane::WriteAccess pixels = frame.write();
    const size_t width = picture.size.width;
    for (int y = 0; y < picture.size.height; ++y)
      std::memcpy(pixels.row(y), &picture.pixels[y * width], width * sizeof picture.pixels[0]);
  }
  framelane::Recorder recorder(path, frame.spec(),
                               {.develop = {.gamma = framelane::Gamma::srgb},
                                .encode = {.depth = 8},
                                .device = framelane::cpu,
                                .overwrite = overwrite});
  recorder.push(frame);
  recorder.finish();
}

ColourSettings settings_in(const DevelopOptions& options) {
  ColourSettings settings;
  std::ranges::copy(options.wb, settings.gains.begin());
  for (size_t i = 0; i < options.ccm.size(); ++i)
    settings.ccm.at(i / 3).at(i % 3) = options.ccm.at(i);
  return settings;
}

std::string yaml_of(const ColourSettings& settings, const DevelopOptions& given, double white) {
  std::vector<double> blacks;
  blacks.reserve(4);
  for (const float offset : given.black_offsets)
    blacks.push_back(given.black + offset + settings.black * (white - given.black));
  if (given.black_offsets == DevelopOptions().black_offsets) blacks.resize(1);
  std::string text = fmt::format("version: 1\nblack: {}{:.6g}{}\n", blacks.size() > 1 ? "[" : "",
                                 fmt::join(blacks, ", "), blacks.size() > 1 ? "]" : "");
  if (given.white != 0) text += fmt::format("white: {:g}\n", given.white);
  text += fmt::format("wb: [{:.4f}]\nccm:\n", fmt::join(settings.gains, ", "));
  for (const fl::Vector3& row : settings.ccm)
    text += fmt::format("  - [{:.4f}]\n", fmt::join(row, ", "));
  return text + "gamma: srgb\n";
}

/// The colours were fitted after these, and are wrong without them.
std::string yaml_of_corrections(const PictureSettings& picture) {
  std::string text;
  for (const auto& [key, path] : {std::pair("dark", picture.dark), {"flat", picture.flat}}) {
    if (!path.empty() && path != "none")
      text += fmt::format("{}: {}\n", key, yaml_path(std::filesystem::absolute(path)));
  }
  return text;
}

std::string sheet_of(const ChartSettings& chart) {
  std::filesystem::path sheet = chart.sheet.empty() ? chart.output : chart.sheet;
  if (!chart.sheet.empty() && sheet.extension() != ".png") wrong_call("--sheet must end in .png");
  return sheet.replace_extension(".png");
}

}  // namespace

int calibrate(const Settings& settings, const ChartSettings& chart) {
  const std::string sheet = sheet_of(chart);
  for (const auto& [flag, path] : {std::pair("--sheet", sheet), {"--output", chart.output}}) {
    if (reads(settings, path))
      wrong_call(fmt::format("'{}' is an input; give {} another name", path, flag));
  }
  framelane::Source source = settings.open_source(false);
  const framelane::FormatInfo format = framelane::format_info(source.spec().format);
  const DevelopOptions given = settings.recorder_for(source).develop;
  const chart::Picture picture = read_linear(source, given);
  if (std::ranges::all_of(picture.pixels, [](const auto& pixel) { return pixel[0] == pixel[2]; })) {
    throw framelane::Error(FL_ERROR_INPUT,
                           "the picture has no colour; if it is a mosaic, give its --format");
  }
  const bool finds_black = given.black == 0 && (given.fixed & FL_FIXED_BLACK) == 0 && !given.dark;
  const Calibrated found = fit_chart(picture, chart, finds_black);

  const bool overwrite = settings.recorder.overwrite;
  write_sheet(picture, found, sheet, overwrite);
  fmt::print("The patches are drawn in {}\n", sheet);

  const auto clipped = std::ranges::count(found.patches, true, &chart::Patch::is_clipped);
  const ColourError before(found.patches, settings_in(given));
  fmt::print("Colour error (CIEDE2000) of {} patches{}:\n", std::ssize(found.patches) - clipped,
             clipped > 0 ? fmt::format(", without {} clipped", clipped) : "");
  fmt::print("  before: mean {:.1f}, worst {:.1f}\n", before.mean, before.worst);
  fmt::print("  after:  mean {:.1f}, worst {:.1f}\n", found.error.mean, found.error.worst);
  constexpr double largest_likely_error = 8;
  if (found.error.mean > largest_likely_error) {
    throw framelane::Error(
        FL_ERROR_INPUT,
        ("no matrix fits these colours, so no settings are written; check the corners in " + sheet +
         ", the pattern and the black level")
            .c_str());
  }
  if (const fl::Matrix3& ccm = found.settings.ccm; ccm[0][2] > ccm[0][0] && ccm[2][0] > ccm[2][2]) {
    throw framelane::Error(FL_ERROR_INPUT,
                           "red and blue are swapped, so no settings are written; check the "
                           "pattern in --format");
  }
  const double largest = format.sample_kind == FL_SAMPLE_FLOAT ? 1 : (1 << format.sample_bits) - 1;
  save_rig_file(yaml_of(found.settings, given, given.white != 0 ? given.white : largest) +
                    yaml_of_corrections(settings.picture),
                chart.output, "--output", overwrite);
  fmt::print("The settings are in {}, for --config\n", chart.output);
  return exit_done;
}

}  // namespace cli
