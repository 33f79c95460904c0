#pragma once

#include <algorithm>
#include <framelane/framelane.hpp>
#include <optional>
#include <string>
#include <vector>

#include "picture_settings.hpp"

namespace cli {

/// The options of `record` that are about all its cameras together.
struct RigSettings {
  std::string config;
  std::string save_config;
  bool preview = false;
  bool trials = false;
  double pre_roll = 0;

  bool has_trials() const { return trials || pre_roll > 0; }
};

/// What the options say about one stream of frames.
struct Settings {
  std::string input;
  std::string name;
  std::vector<std::string> outputs;
  framelane::SourceOptions source;
  PictureSettings picture;
  framelane::RecorderOptions recorder;
  std::optional<double> duration;
  RigSettings rig;
  std::string stats_path;
  bool quiet = false;
  /// --encoder or --preset was given. The library cannot tell that when the value is the default.
  bool wants_video = false;

  framelane::Source open_source(bool live) const {
    framelane::SourceOptions options = source;
    options.device = recorder.device;
    options.live = live;
    return framelane::Source(input, options);
  }

  /// The recorder's options, merged with the tags of the opened source.
  framelane::RecorderOptions recorder_for(const framelane::Source& opened) const {
    framelane::RecorderOptions options = recorder;
    if (source.fps != 0) options.fps = opened.info().fps;  // A camera may miss the rate asked for.
    const bool to_standard_output = std::ranges::count(outputs, "-") > 0;
    const bool lossless = options.encode.codec == framelane::Codec::ffv1;
    if (wants_video && !lossless && to_standard_output && options.container.empty()) {
      const bool hevc = options.encode.codec == framelane::Codec::hevc || options.encode.depth > 8;
      options.container = hevc ? "h265" : "h264";
    }
    options.develop = framelane::merge(picture.options(), opened.develop_options());
    return options;
  }
};

}  // namespace cli
