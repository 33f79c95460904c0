#include "probe.hpp"

#include <filesystem>

#include "api/boundary.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "capture/open_source.hpp"
#include "console.hpp"
#include "failure.hpp"
#include "format/word_depth.hpp"
#include "frame/access.hpp"
#include "report.hpp"
#include "search.hpp"
#include "sheet.hpp"

namespace cli {
namespace {

using namespace fl;

/// Gives null for a headerless file, which open_source() refuses without a size and a format.
std::unique_ptr<Source> open_with_header(const std::string& path) try {
  return open_source(std::filesystem::absolute(path), {.device = device_cpu, .buffers = 1});
} catch (const Error& error) {
  if (error.fault() != Fault::argument) throw;
  return nullptr;
}

void offer_sheet(const Guess& guess, const ProbeSettings& settings) {
  if (settings.sheet.empty()) return;
  if (!guess.spec.format->raw()) {
    return console::notice("wrote no sheet: only a sensor's raw samples have a pattern");
  }
  write_sheet(guess.frame, settings.sheet, settings.overwrite);
  console::notice(fmt::format("wrote the four patterns to '{}'", settings.sheet));
}

void probe_with_header(Source& source, const ProbeSettings& settings) {
  if (settings.size.width > 0 || !settings.format.empty()) {
    console::notice(
        fmt::format("'{}' has a header, so the size and format given are not used", settings.path));
  }
  const std::optional<Frame> frame = source.read({});
  if (!frame) fail(Fault::input, "'{}' has a header and no frames", settings.path);
  const Access access(*frame, Mode::read);
  const SourceInfo& info = source.info();
  Guess guess{.spec = info.spec, .frame = Raster::of(access.image())};
  guess.frames = info.frames.value_or(1);

  // A grey picture is often a mosaic, and its header seldom gives the sensor's depth.
  if (info.spec.format->raw()) guess.mosaic = detect_cfa(guess.frame);
  if (info.spec.format->family == Family::mono && info.spec.format->raw()) {
    SampleLayout& layout = guess.frame.layout;
    if (info.spec.format->sample_bytes() == 2) {
      layout = depth_of(guess.frame.sample(2048), layout.packing).layout;
    }
    guess.spec.format = &raw_format(layout, guess.mosaic);
  }
  report_with_header(settings.path, info, guess);
  offer_sheet(guess, settings);
}

bool from_a_camera(const PixelFormat& format) {
  return format.raw() || format.ycbcr() || (format.family == Family::rgb && format.planes == 1);
}

void probe_headerless(Bytes file, const ProbeSettings& settings) {
  const Hints hints{settings.size.width, settings.size.height,
                    settings.format.empty() ? nullptr : &find_format(settings.format),
                    settings.offset};
  if (hints.format && !from_a_camera(*hints.format)) {
    fail(Fault::argument, "--format {} is not one that a camera gives; leave the option out",
         hints.format->name);
  }
  if (hints.offset >= std::ssize(file)) {
    fail(Fault::input, "'{}' has nothing after the offset of {} bytes", settings.path,
         *hints.offset);
  }
  const Findings findings = search(file, hints);
  if (findings.guesses.empty()) {
    const bool hinted = hints.width > 0 || hints.format || hints.offset;
    fail(Fault::input,
         "cannot tell what '{}' holds: its {} bytes show no rows of a picture{}. It may be noise, "
         "flat, compressed or too small; capture a sharp, well-lit scene",
         settings.path, file.size(), hinted ? " that fit the options given" : "");
  }
  report_headerless(settings.path, findings, hints);
  offer_sheet(findings.guesses[0], settings);
}

}  // namespace

int probe(const ProbeSettings& settings) {
  set_log_handler({});  // A source's advice on pattern and depth would only repeat the report.
  framelane::detail::check(api::guard([&] {
    const MappedFile file(settings.path);
    if (std::error_code error; std::filesystem::equivalent(settings.path, settings.sheet, error)) {
      fail(Fault::argument, "'{}' is both input and output", settings.sheet);
    }
    // An offset says that whatever comes first is to be skipped.
    if (const auto source = settings.offset ? nullptr : open_with_header(settings.path)) {
      probe_with_header(*source, settings);
    } else {
      probe_headerless(file.bytes(), settings);
    }
  }));
  return exit_done;
}

}  // namespace cli
