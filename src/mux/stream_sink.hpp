#pragma once

#include "mux/sink.hpp"

namespace fl {

/// Packets one after another, without times: Annex B, Y4M or bare frames.
std::unique_ptr<Sink> open_stream_sink(const std::string& path, const FileOptions& options,
                                       const Container& container, const Track& track);

}  // namespace fl
