#include "capture/open_source.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/path.hpp"
#include "base/spelling.hpp"
#include "capture/genicam/camera.hpp"
#include "capture/live_source.hpp"
#include "capture/replay.hpp"
#include "capture/sim/camera.hpp"
#include "capture/v4l2/camera.hpp"
#include "input/open_reader.hpp"

namespace fl {
namespace {

constexpr int file_buffers = 8;
constexpr int live_buffers = 32;

void validate(const SourceOptions& options) {
  for (const auto& [what, value] :
       {std::pair{"stride", options.stride}, std::pair{"offset", options.offset},
        std::pair{"number of frames", options.frames}}) {
    if (value < 0) fail(Fault::argument, "the {} is {}, and cannot be negative", what, value);
  }
  if (options.format && options.size) fl::validate({options.format, *options.size});
  if (options.exposure_us && !(*options.exposure_us > 0 && std::isfinite(*options.exposure_us))) {
    fail(Fault::argument, "an exposure of {} microseconds is not a positive time",
         *options.exposure_us);
  }
}

std::optional<std::string> after(std::string_view prefix, const std::string& name) {
  return name.starts_with(prefix) ? std::optional(name.substr(prefix.size())) : std::nullopt;
}

void refuse_unused_options(const std::string& name, const SourceOptions& options) {
  const bool camera = name.starts_with("v4l2:") || name.starts_with("genicam:");
  if (camera && options.offset != 0) {
    fail(Fault::argument, "an offset describes a file, and '{}' is a camera; leave it out", name);
  }
  if (!camera && !name.starts_with("sim:") &&
      (!options.trigger.empty() || !options.features.empty())) {
    fail(Fault::argument, "a trigger and features set a camera, and '{}' is none; leave them out",
         name);
  }
  if (camera || !(options.exposure_us || options.gain)) return;
  if (!name.starts_with("sim:")) {
    fail(Fault::argument,
         "an exposure and a gain set a camera, and '{}' is none; leave them out. A lower white "
         "level brightens the picture",
         name);
  }
  // Only a warning, so that a command meant for a real camera can be tried with sim: unchanged.
  warn("an exposure and a gain are for real cameras, and have no effect on '{}'", name);
}

/// Nothing for an input that is read at the caller's pace.
Connect camera_for(const std::string& name, const SourceOptions& options, const StopFlag& stopped) {
  if (const auto device = after("v4l2:", name)) return connect_v4l2(*device, options);
  if (const auto id = after("genicam:", name)) return connect_genicam(*id, options);
  if (const auto path = after("sim:", name); path && !path->empty()) {
    SourceOptions loading = options;
    loading.buffers = 1;
    loading.device_frames = false;
    return sim::connect(sim::looped(*open_reader(*path, loading, stopped), options.buffers),
                        options);
  }
  if (name == "sim:" && (options.live || !options.trigger.empty() || !options.features.empty())) {
    SourceOptions unlimited = options;  // The frames that are missed count towards the limit too.
    unlimited.frames = 0;
    return sim::connect(sim::drawn(open_reader(name, unlimited, stopped)), options);
  }
  if (!options.live) return nullptr;
  return [=] {
    std::unique_ptr<ReaderSource> reader = open_reader(name, options, stopped);
    if (!reader->info().rate_is_known &&
        (name == "-" || kind_of(path_of(name)) == FileKind::stream)) {
      warn(
          "'{}' states no rate, so it is read at {:g} frames a second, which holds up a faster "
          "writer; give its rate with {}",
          name, reader->info().rate.fps(), option("fps"));
    }
    return replay(std::move(reader));
  };
}

}  // namespace

std::unique_ptr<Source> open_source(const std::string& name, const SourceOptions& options) {
  validate(options);
  refuse_unused_options(name, options);
  const auto with_buffers = [&](int usual) {
    SourceOptions complete = options;
    if (complete.buffers == 0) complete.buffers = usual;
    return complete;
  };
  const auto stopped = std::make_shared<std::atomic<bool>>();
  if (Connect connect = camera_for(name, with_buffers(live_buffers), stopped)) {
    return open_live(name, std::move(connect), options, stopped);
  }
  return open_reader(name, with_buffers(file_buffers), stopped);
}

}  // namespace fl
