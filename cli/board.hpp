#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cli {

/// What `doctor` has found out about this machine and this build.
struct Findings {
  bool built_with_cuda = false;
  bool built_for_jetson = false;  ///< With the headers of its encoder.
  bool has_gpu = false;
  bool has_jetson_plugin = false;
  bool has_camera = false;
  bool in_video_group = false;
};

struct Board {
  std::string model;
  std::vector<std::string> needs;  ///< Each says what is missing, and how to get it.
};

/// Nothing unless this is a Jetson or a Raspberry Pi. `root` has the system's files.
std::optional<Board> examine_board(const Findings& findings, const std::filesystem::path& root);

}  // namespace cli
