#pragma once

#include <string>
#include <vector>

#include "api/coded.hpp"
#include "api/support.hpp"
#include "encode/nvenc_double.hpp"

namespace testing_support {

/// Recorders on the double. Each test ends by checking for misuse, leaks and printing.
class NvencFixture : public testing::Test {
 protected:
  /// Rows get padding, and the height is no whole number of macroblocks.
  static constexpr framelane::Size size{200, 136};

  void SetUp() override {
    NEED_GPU();
    behaviour = {};
    record = {};
    allocations_ = framelane::counters().live_allocations;
    testing::internal::CaptureStderr();
    started_ = true;
  }

  void TearDown() override {
    if (!started_) return;
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(record.misuse, std::vector<std::string>{});
    EXPECT_EQ(record.open_sessions, 0);
    framelane::wait_for_releases();
    EXPECT_EQ(framelane::counters().live_allocations, allocations_);
  }

  /// Its packets go to `packets`, and the numbers of its key frames to `keys`.
  framelane::Recorder open() {
    options.on_packet = [this](const fl_packet& packet) {
      if (packet.key_frame) keys.push_back(packets.size());
      packets.emplace_back(packet.data, packet.data + packet.size);
    };
    return {"", options};
  }

  void push(framelane::Recorder& recorder, int count) const {
    for (int i = 0; i < count; ++i) recorder.push(picture.data());
  }

  /// What the double gives for these pixels, with the parameter sets once in a key frame.
  static std::string packet_of(const Bytes& pixels, bool key) {
    return (key ? nvenc_double::parameter_sets : "") + nvenc_double::picture_start +
           std::string(pixels.begin(), pixels.end());
  }

  nvenc_double::Behaviour& behaviour = nvenc_double::state().behaviour;
  nvenc_double::Record& record = nvenc_double::state().record;
  framelane::RecorderOptions options{
      .size = size, .format = "nv12", .encode = {.encoder = "nvenc"}, .device = 0};
  Bytes picture = coded_bytes("nv12", {0, 0, size.width, size.height});
  std::vector<std::string> packets;
  std::vector<size_t> keys;

 private:
  int64_t allocations_ = 0;
  bool started_ = false;
};

}  // namespace testing_support
