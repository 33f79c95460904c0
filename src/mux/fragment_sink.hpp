#pragma once

#include "mux/sink.hpp"

namespace fl {

/// MP4 or Matroska: a file that is valid after each of its fragments, five or more a second, and
/// that gets an ordinary index when it is closed.
///
/// libavformat does not write these, as it keeps an index that grows without end, and gives the
/// file its duration only at the end.
std::unique_ptr<Sink> open_fragment_sink(const std::string& path, const FileOptions& options,
                                         const Container& container, const Track& track);

}  // namespace fl
