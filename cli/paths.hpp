#pragma once

#include <span>
#include <string>

#include "settings.hpp"

namespace cli {

bool is_address(const std::string& output);

/// Throws if one of the outputs, or the statistics, would be written over an input or another
/// output, or to a terminal.
void check_paths(std::span<const Settings> streams);

}  // namespace cli
