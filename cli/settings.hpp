#pragma once

#include <algorithm>
#include <framelane/framelane.hpp>
#include <optional>
#include <string>
#include <vector>

#include "picture_settings.hpp"

namespace cli {

/// What the options say about one stream of frames.
struct Settings {
  std::string input;
  std::vector<std::string> outputs;
  framelane::SourceOptions source;
  PictureSettings picture;
  framelane::RecorderOptions recorder;
  std::optional<double> duration;
  std::string stats_path;
  bool quiet = false;
  bool wants_video = false;  ///< The library cannot tell a default that was asked for from none.

  framelane::Source open_source(bool live) const {
    framelane::SourceOptions options = source;
    options.device = recorder.device;
    options.live = live;
    return framelane::Source(input, options);
  }

  /// With the tags of a source that is open.
  framelane::RecorderOptions recorder_for(const framelane::Source& opened) const {
    framelane::RecorderOptions options = recorder;
    if (source.fps != 0) options.fps = opened.info().fps;  // A camera may only come near it.
    const bool to_standard_output = std::ranges::count(outputs, "-") > 0;
    if (wants_video && to_standard_output && options.container.empty()) {
      const bool hevc = options.encode.codec == framelane::Codec::hevc || options.encode.depth > 8;
      options.container = hevc ? "h265" : "h264";
    }
    options.develop = framelane::merge(picture.options(), opened.develop_options());
    return options;
  }
};

}  // namespace cli
