#pragma once

#include "mux/sink.hpp"

namespace fl {

/// A file for each packet, with its number in place of "{frame}"; without that, a single picture.
std::unique_ptr<Sink> open_picture_sink(const std::string& pattern, const FileOptions& options);

}  // namespace fl
