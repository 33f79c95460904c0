#include <fmt/format.h>

#include <span>

#include "base/stdio_diversion.hpp"
#include "calibrate/calibrate.hpp"
#include "console.hpp"
#include "convert.hpp"
#include "doctor.hpp"
#include "failure.hpp"
#include "features.hpp"
#include "options.hpp"
#include "probe/probe.hpp"
#include "record.hpp"
#include "record_options.hpp"
#include "self_test.hpp"
#include "view/view.hpp"

namespace cli {
namespace {

constexpr const char* sources_help =
    "v4l2:DEVICE, genicam:[ID], sim:, sim:FILE (looped), or a file (once)";

void add_config_option(Group group, Settings& settings) {
  group.text("--config", "FILE.yaml", "Read options from this; flags override it",
             settings.rig.config);
}

/// For a command with one input, which takes what a file says for all cameras.
void apply_config(CLI::App& command, const std::string& path) {
  const RigDescription rig = RigDescription::from_file(path);
  if (!rig.cameras.empty() || !rig.all.outputs.empty()) {
    wrong_call(fmt::format("'{}' has cameras or outputs, so it is for record", path));
  }
  const Options flags = flags_given(command);
  const Options all = overlaid(rig.all.options, flags);
  for (const Option& given : std::span(all).first(all.size() - flags.size())) {
    if (CLI::Option* const option = command.get_option_no_throw("--" + given.key)) {
      option->clear();
      option->add_result(given.value)->run_callback();
    } else if (given.key != "version") {
      console::warning(
          fmt::format("'{}' in {} has no effect on {}", given.key, path, command.get_name()));
    }
  }
}

void add_convert_options(CLI::App& command, Settings& settings) {
  command
      .add_option("IN", settings.input,
                  "Raw frames, Y4M, PGM, PNG, TIFF, DNG, name{frame}.ext, - or sim:")
      ->required();
  command
      .add_option("OUT", settings.outputs,
                  ".mp4 .mkv .h264 .h265 .y4m .png .tif .rgb .nv12 .p010 .raw, or -")
      ->expected(1)
      ->allow_extra_args(false)
      ->required();
  add_input_options({command, "Input"}, settings.source);
  add_picture_options({command, "Picture"}, settings);
  add_video_options({command, "Video"}, settings);
  add_run_options({command, "Run"}, settings);
  add_config_option({command, "Run"}, settings);
  command.footer(
      "Example: framelane convert cam.raw out.mp4 --size 2064x1544 --format bggr8 --fps 100");
}

void add_view_options(CLI::App& command, Settings& settings) {
  command.add_option("SOURCE", settings.input, sources_help)->required();
  add_input_options({command, "Input"}, settings.source);
  add_camera_options({command, "Camera"}, settings);
  add_picture_options({command, "Picture"}, settings);
  add_device_option({command, "Run"}, settings);
  add_config_option({command, "Run"}, settings);
  command.footer("Keys: Space pauses, S saves a snapshot, Q or Escape quits.");
}

/// The words before the first --camera, and then those after each.
std::vector<Words> split_at_cameras(const Words& words) {
  constexpr std::string_view with_value = "--camera=";
  std::vector<Words> sections(1);
  for (const std::string& word : words) {
    if (words.front() == "record" && word == "--camera") {
      sections.emplace_back();
    } else if (words.front() == "record" && word.starts_with(with_value)) {
      sections.push_back({word.substr(with_value.size())});
    } else if (word == "--help" || word == "-h") {
      sections.front().push_back(word);
    } else {
      sections.back().push_back(word);
    }
  }
  return sections;
}

CLI::App& add_probe(CLI::App& app, ProbeSettings& settings) {
  CLI::App& prober = *app.add_subcommand("probe", "Work out what a raw file holds");
  prober.add_option("FILE", settings.path, "Headerless frames, or a picture of a mosaic")
      ->required();
  Group known(prober, "What is already known");
  known.value("--size", "WxH", "Of a frame", settings.size, parse_size,
              "a size such as 2064x1544, within the limit of 32768x32768");
  known.integer("--width", "N", "Of a frame, if its height is not known", settings.size.width, 1,
                32768);
  known.text("--format", "NAME", "Such as rggb10 or SRGGB10P", settings.format);
  known.integer("--offset", "BYTES", "Before the first frame", settings.offset, 0);
  Group output(prober, "Output");
  output.text("--sheet", "FILE.png", "Show the four Bayer patterns side by side", settings.sheet);
  output.flag("--overwrite", "Replace an existing sheet", settings.overwrite);
  return prober;
}

CLI::App& add_calibrate(CLI::App& app, Settings& settings, ChartSettings& chart) {
  CLI::App& command =
      *app.add_subcommand("calibrate", "Find the white balance and colour matrix from a chart");
  command
      .add_option("IN", settings.input, "A shot of a 24-patch chart; up to 16 frames are averaged")
      ->required();
  Group own(command, "Chart");
  own.value("--corners", "X,Y,X,Y,X,Y,X,Y", "The outer corners of its patches, in any order",
            chart.corners, parse_corners, "four points, such as 310,205,1490,212,1484,990,305,980");
  own.text("-o,--output", "FILE.yaml", "Write settings for --config here", chart.output);
  own.text("--sheet", "FILE.png", "Draw the patches here [beside the settings]", chart.sheet);
  own.flag("--overwrite", "Replace those two files", settings.recorder.overwrite);
  for (const char* name : {"--corners", "--output"}) command.get_option(name)->required();
  add_input_options({command, "Input"}, settings.source);
  add_level_options({command, "Sensor"}, settings.picture);
  add_sensor_options({command, "Sensor"}, settings.picture);
  return command;
}

CLI::App& add_features(CLI::App& app, FeatureSettings& settings) {
  CLI::App& lister = *app.add_subcommand("features", "List what a camera can be set to");
  lister.add_option("SOURCE", settings.input, "v4l2:DEVICE, genicam:[ID] or sim:")->required();
  lister.add_option("WORD", settings.words, "Show only the names that hold it, and describe them");
  Group first(lister, "Set first, as ranges depend on them");
  first.value("--size", "WxH", "[as it is]", settings.source.size, parse_size,
              "a size such as 2064x1544, within the limit of 32768x32768");
  first.text("--format", "NAME", "Such as BayerRG12p or mjpeg [as it is]", settings.source.format);
  first.features("--set", "A feature; several are set in order", settings.source.features);
  return lister;
}

int run(int argc, char** argv) {
  CLI::App app("Camera frames through a GPU.", "framelane");
  app.set_version_flag("--version", fmt::format("framelane {}", fl_version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);

  Settings settings;
  Words sources;
  ProbeSettings probe_settings;
  CLI::App& converter = *app.add_subcommand("convert", "Convert a file, never dropping a frame");
  add_convert_options(converter, settings);
  CLI::App& recorder =
      *app.add_subcommand("record", "Record cameras, counting every frame that is lost");
  recorder.add_option("SOURCE", sources, sources_help);
  add_record_options(recorder, settings);
  CLI::App& viewer = *app.add_subcommand("view", "Show a camera in a window");
  add_view_options(viewer, settings);
  const CLI::App& prober = add_probe(app, probe_settings);
  ChartSettings chart;
  const CLI::App& calibrator = add_calibrate(app, settings, chart);
  FeatureSettings feature_settings;
  const CLI::App& lister = add_features(app, feature_settings);
  CLI::App& doctor_command = *app.add_subcommand("doctor", "Show what works here, and why not");
  bool run_self_test = false;
  bool network = false;
  doctor_command.add_flag("--network", network, "Also broadcast for GigE cameras");
  doctor_command.add_flag("--self-test", run_self_test,
                          "Record with each encoder, and check the video");

  const std::vector<Words> sections = split_at_cameras({argv + std::min(argc, 1), argv + argc});
  try {
    parse_words(app, sections.front());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  // These two give standard output nothing but what was asked for, whatever a driver prints.
  std::optional<fl::StdioDiversion> diversion;
  if (recorder.parsed() || converter.parsed()) diversion.emplace();
  if (recorder.parsed()) {
    const Job job = record_job(recorder, settings, sources, std::span(sections).subspan(1));
    ask_for_gpu_queues(job);
    console::start(job.common.quiet);
    return record(job);
  }
  if (!settings.rig.config.empty())
    apply_config(converter.parsed() ? converter : viewer, settings.rig.config);
  // The library would advise a white balance to the command that finds one.
  console::start(settings.quiet || calibrator.parsed());
  if (calibrator.parsed()) return calibrate(settings, chart);
  if (converter.parsed()) return convert(settings);
  if (viewer.parsed()) return view(settings);
  if (lister.parsed()) return features(feature_settings);
  if (prober.parsed()) return probe(probe_settings);
  if (doctor_command.parsed()) return run_self_test ? self_test() : doctor(network);
  fmt::print(stderr, "{}", app.help());
  return exit_wrong_call;
}

int run_and_report(int argc, char** argv) try {
  return run(argc, argv);
} catch (const framelane::Error& error) {
  console::error(error.what());
  return exit_status(error, false);
} catch (const std::exception& error) {
  console::error(error.what());
  return exit_failed;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  cli::console::fill_closed_descriptors();
  const int status = cli::run_and_report(argc, argv);
  cli::console::finish();
  return status;
}
