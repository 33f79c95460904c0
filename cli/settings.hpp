#pragma once

#include <framelane/framelane.hpp>
#include <string>

namespace cli {

/// What the options say about one stream of frames.
struct Settings {
  framelane::SourceOptions source;
  framelane::RecorderOptions recorder;
  std::string stats_path;
  bool quiet = false;
};

}  // namespace cli
