#pragma once

#include <framelane/framelane.h>

#include <string>

namespace cli {

/// What became of one source's frames. Every frame that arrived, or should have, is written,
/// dropped for one of three causes, or still in flight.
struct Account {
  std::string name;
  fl_source_stats source;
  fl_recorder_stats recorder;

  int64_t frames_in() const { return recorder.frames_in + source.missed + source.corrupt; }
  int64_t dropped() const { return recorder.dropped + source.missed + source.corrupt; }
};

}  // namespace cli
