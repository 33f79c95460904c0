#include "../../cli/board.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "support/scratch.hpp"

namespace {

using namespace std::string_view_literals;

class Boards : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view text) {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  /// The first words of each need.
  std::string needs(const cli::Findings& findings) {
    std::string all;
    const cli::Board board = cli::examine_board(findings, root_).value();
    for (const std::string& need : board.needs) all += need.substr(0, need.find(':')) + "; ";
    return all;
  }

  testing_support::Scratch folder_;
  std::filesystem::path root_ = folder_.path("");
  static constexpr cli::Findings ready{true, true, true, true, true, true};
};

TEST_F(Boards, AnOrdinaryMachineIsNone) {
  EXPECT_FALSE(cli::examine_board({}, root_));
  write("proc/device-tree/model", "linux,dummy-virt\0"sv);
  EXPECT_FALSE(cli::examine_board({}, root_));
}

TEST_F(Boards, AJetsonIsToldWhatItLacks) {
  write("proc/device-tree/model", "NVIDIA Jetson AGX Orin Developer Kit\0"sv);
  write("etc/nv_tegra_release", "# R36 (release), REVISION: 4.3, GCID: 38968081, BOARD: generic\n");
  EXPECT_EQ(cli::examine_board(ready, root_).value().model, "NVIDIA Jetson AGX Orin Developer Kit");
  EXPECT_EQ(needs(ready), "");
  EXPECT_EQ(needs({}),
            "a build with CUDA; its encoder's headers; its encoder's library; "
            "for a CSI camera, its overlay; access to its devices; ");

  write("proc/device-tree/model", "NVIDIA Jetson Orin Nano Developer Kit\0"sv);
  EXPECT_EQ(needs({.built_with_cuda = true, .has_camera = true, .in_video_group = true}),
            "its GPU; ");

  write("etc/nv_tegra_release", "# R35 (release), REVISION: 3.1\n");
  EXPECT_EQ(needs(ready), "JetPack 6 or later, where it has Jetson Linux 35; ");
}

TEST_F(Boards, ARaspberryPiNeedsNoCuda) {
  write("proc/device-tree/model", "Raspberry Pi 5 Model B Rev 1.0\0"sv);
  EXPECT_EQ(needs({.has_camera = true, .in_video_group = true}), "");
}

}  // namespace
