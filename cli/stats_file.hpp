#pragma once

#include <framelane/framelane.h>

#include <string>
#include <vector>

namespace cli {

/// Throws now if write_stats() would fail later for want of a folder or a permission, or would
/// replace anything but an earlier report.
void check_stats_path(const std::string& path);

/// "-" is standard output.
void write_stats(const std::string& path, const std::vector<fl_recorder_stats>& streams);

}  // namespace cli
