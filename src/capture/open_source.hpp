#pragma once

#include "input/source.hpp"

namespace fl {

/// `name` is a path, "-", "sim:[PATH]", "v4l2:DEVICE" or "genicam:[ID]".
std::unique_ptr<Source> open_source(const std::string& name, const SourceOptions& options);

}  // namespace fl
