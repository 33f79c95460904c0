#include "board.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/text.hpp"

namespace cli {
namespace {

using Needs = std::vector<std::string>;

std::string start_of(const std::filesystem::path& path, char end) {
  std::string text;
  std::getline(std::ifstream(path), text, end);
  return text;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Needs needs_of_jetson(const Findings& found, std::string_view model,
                      const std::filesystem::path& root) {
  constexpr int first_of_jetpack_6 = 36;
  // "# R36 (release), REVISION: 4.3, ..."
  const std::string release = start_of(root / "etc/nv_tegra_release", '(');
  const int major = release.size() > 4
                        ? fl::parse_number<int>(release.substr(3, release.size() - 4)).value_or(0)
                        : 0;
  if (major > 0 && major < first_of_jetpack_6) {
    return {fmt::format("JetPack 6 or later, where it has Jetson Linux {}", major)};
  }
  Needs needs;
  if (!found.built_with_cuda) {
    needs.emplace_back("a build with CUDA: `sudo apt install nvidia-jetpack`, and build again");
  } else if (!found.has_gpu && found.in_video_group) {
    needs.emplace_back("its GPU: see cuda:0 above; a container needs `--runtime nvidia`");
  }
  const bool has_encoder = !contains(model, "Orin Nano");
  if (has_encoder && !found.built_for_jetson) {
    needs.emplace_back(
        "its encoder's headers: `sudo apt install nvidia-l4t-jetson-multimedia-api`, and build "
        "again");
  }
  if (has_encoder && !found.has_jetson_plugin) {
    needs.emplace_back("its encoder's library: `sudo apt install nvidia-l4t-multimedia`");
  }
  if (!found.has_camera) {
    needs.emplace_back(
        "for a CSI camera, its overlay: `sudo /opt/nvidia/jetson-io/jetson-io.py`, and reboot");
  }
  return needs;
}

}  // namespace

std::optional<Board> examine_board(const Findings& findings, const std::filesystem::path& root) {
  Board board{fl::printable(start_of(root / "proc/device-tree/model", '\0')), {}};
  if (contains(board.model, "Jetson")) {
    board.needs = needs_of_jetson(findings, board.model, root);
  } else if (!contains(board.model, "Raspberry Pi")) {
    return std::nullopt;
  } else if (!findings.has_camera) {
    board.needs.emplace_back("for a CSI camera, its `dtoverlay` in /boot/firmware/config.txt");
  }
  if (!findings.in_video_group) {
    board.needs.emplace_back(
        "access to its devices: `sudo usermod -aG video,render $USER`, and log in again");
  }
  return board;
}

}  // namespace cli
