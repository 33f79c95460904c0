#pragma once

#include <string>

#include "settings.hpp"

namespace cli {

/// Returns the exit status, or throws if the work could not start.
int convert(const std::string& input, const std::string& output, Settings settings);

}  // namespace cli
