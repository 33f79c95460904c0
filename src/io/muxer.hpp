#pragma once

#include "io/sink.hpp"

namespace fl {

/// MP4 or Matroska through libavformat. The path never reaches it, as it would take that for a URL.
std::unique_ptr<Sink> open_muxer(const std::string& path, bool overwrite, const char* muxer,
                                 const Track& track);

}  // namespace fl
