#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <climits>
#include <utility>
#include <vector>

#include "console.hpp"
#include "convert.hpp"
#include "doctor.hpp"
#include "failure.hpp"
#include "values.hpp"

namespace cli {
namespace {

/// Adds options to one section of a command's help.
class Group {
 public:
  Group(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  /// `expected` completes "... is not" in the message for a value that `parse` refuses.
  template <class Target, class Parse>
  void value(const std::string& name, const std::string& placeholder, const std::string& help,
             Target& target, Parse parse, const std::string& expected) {
    const auto store = [=, &target](const std::string& text) {
      const auto parsed = parse(text);
      if (!parsed) wrong_call(fmt::format("{}: '{}' is not {}", name, text, expected));
      target = static_cast<Target>(*parsed);
    };
    command_.add_option_function<std::string>(name, store, help)
        ->type_name(placeholder)
        ->group(title_);
  }

  void text(const std::string& name, const std::string& placeholder, const std::string& help,
            std::string& target) {
    command_.add_option(name, target, help)->type_name(placeholder)->group(title_);
  }

  template <class Target>
  void integer(const std::string& name, const std::string& placeholder, const std::string& help,
               Target& target, int64_t least, int64_t most = INT64_MAX) {
    value(
        name, placeholder, help, target,
        [=](const std::string& text) { return parse_integer(text, least, most); },
        most >= INT_MAX ? fmt::format("a whole number of at least {}", least)
                        : fmt::format("a whole number from {} to {}", least, most));
  }

  template <class Enum, class Target>
  void choice(const std::string& name, const std::string& help, Target& target,
              const std::vector<std::pair<std::string, Enum>>& choices) {
    std::string names;
    for (const auto& entry : choices) names += (names.empty() ? "" : "|") + entry.first;
    const auto parse = [choices](const std::string& text) -> std::optional<Enum> {
      for (const auto& [word, meaning] : choices) {
        if (word == text) return meaning;
      }
      return std::nullopt;
    };
    value(name, names, help, target, parse, "one of " + names);
  }

  void flag(const std::string& name, const std::string& help, bool& target) {
    command_.add_flag(name, target, help)->group(title_);
  }

 private:
  CLI::App& command_;
  std::string title_;
};

void add_input_options(Group group, framelane::SourceOptions& source) {
  group.value("--size", "WxH", "Size of headerless frames, or of sim:", source.size, parse_size,
              "a size such as 2064x1544, within the limit of 32768x32768");
  group.text("--format", "NAME", "Their pixel format, such as bggr8 or BayerBG8", source.format);
  group.integer("--stride", "BYTES", "From one row to the next, if padded", source.stride, 1);
  group.integer("--offset", "BYTES", "Skip this much before the first frame", source.offset, 0);
  group.value("--fps", "N", "Frames a second [the input's own, else 30]", source.fps, parse_fps,
              "a frame rate such as 100, 29.97 or 30000/1001");
  group.integer("--frames", "N", "Stop after this many [all; 300 from sim:]", source.frames, 1);
}

void add_picture_options(Group group, Settings& settings) {
  using namespace framelane;
  group.choice<Demosaic>("--demosaic", "[malvar]", settings.recorder.develop.demosaic,
                         {{"bilinear", Demosaic::bilinear}, {"malvar", Demosaic::malvar}});
  group.choice<Matrix>("--matrix", "Of the video; labels YCbCr input [bt709]",
                       settings.source.matrix,
                       {{"bt601", Matrix::bt601}, {"bt709", Matrix::bt709}});
  group.choice<Range>("--range", "Of the video; labels YCbCr input [limited]",
                      settings.source.range, {{"limited", Range::limited}, {"full", Range::full}});
}

void add_video_options(Group group, framelane::EncodeOptions& encode) {
  using namespace framelane;
  group.choice<Codec>("--codec", "[h264]", encode.codec,
                      {{"h264", Codec::h264}, {"hevc", Codec::hevc}});
  group.text("--encoder", "auto|nvenc|cuda|software", "[auto]", encode.encoder);
  group.choice<Preset>("--preset", "[balanced]", encode.preset,
                       {{"fast", Preset::fast}, {"balanced", Preset::balanced}});
  group.integer("--qp", "N", "A constant quantiser, 0 to 51 [constant quality]", encode.qp, 0, 51);
  group.value("--bitrate", "RATE", "Bits a second, such as 40M", encode.bitrate, parse_bitrate,
              "a bitrate such as 800k or 40M");
  group.integer("--gop", "N", "Most frames between key frames [two seconds]", encode.gop, 1,
                INT_MAX);
}

void add_run_options(Group group, Settings& settings) {
  group.value("--device", "auto|cpu|cuda[:N]", "[auto]", settings.recorder.device, parse_device,
              "auto, cpu, cuda or cuda:N");
  group.text("--container", "EXTENSION", "What to write, where the output's name does not say",
             settings.recorder.container);
  group.text("--stats", "FILE.json", "Write counts, rate and latency here", settings.stats_path);
  group.flag("--overwrite", "Replace an existing output, on success", settings.recorder.overwrite);
  group.flag("--quiet", "Print only warnings and errors", settings.quiet);
}

int run(int argc, char** argv) {
  CLI::App app("Camera frames through a GPU.", "framelane");
  app.set_version_flag("--version", fmt::format("framelane {}", fl_version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);

  std::string input;
  std::string output;
  Settings settings;
  CLI::App& converter = *app.add_subcommand("convert", "Convert a file, never dropping a frame");
  converter.add_option("IN", input, "Headerless frames, Y4M, - for standard input, or sim:")
      ->required();
  converter.add_option("OUT", output, ".mp4 .mkv .h264 .h265 .y4m .png .rgb .nv12, or -")
      ->required();
  add_input_options({converter, "Input"}, settings.source);
  add_picture_options({converter, "Picture"}, settings);
  add_video_options({converter, "Video"}, settings.recorder.encode);
  add_run_options({converter, "Run"}, settings);
  converter.footer(
      "Example: framelane convert cam.raw out.mp4 --size 2064x1544 --format bggr8 --fps 100");
  const CLI::App& examiner = *app.add_subcommand("doctor", "Show what works here, and why not");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    wrong_call(fmt::format("{}; see --help", error.what()));
  }
  console::start(settings.quiet);
  if (converter.parsed()) return convert(input, output, settings);
  if (examiner.parsed()) return doctor();
  fmt::print(stderr, "{}", app.help());
  return exit_wrong_call;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  try {
    cli::console::fill_closed_descriptors();
    return cli::run(argc, argv);
  } catch (const framelane::Error& error) {
    cli::console::error(error.what());
    return cli::exit_status(error, false);
  } catch (const std::exception& error) {
    cli::console::error(error.what());
    return cli::exit_failed;
  }
}
