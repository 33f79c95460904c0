// Rigs whose frames come from a vendor's SDK, and from simulated cameras.

#include <algorithm>
#include <framelane/rig.hpp>
#include <future>
#include <thread>

#include "api/support.hpp"
#include "support/scratch.hpp"

namespace {

using namespace framelane;
using namespace std::chrono_literals;
using Names = std::set<std::string>;

class Rigs : public testing::TestWithParam<int> {
 protected:
  static constexpr int side = 64;
  static constexpr size_t frame_bytes = size_t{side} * side;

  void SetUp() override {
    NEED_FFMPEG();
    if (GetParam() != cpu) NEED_GPU();
  }

  std::vector<RigCamera> pushed(const std::string& name, RecorderOptions options = {}) const {
    options.fps = 10;
    options.device = GetParam();
    const RigCamera camera{.frames = {{side, side}, "gray8"},
                           .path = name.empty() ? "" : scratch.path(name),
                           .options = options,
                           .triggered = true};
    return {camera, camera};
  }

  /// Each frame's level is its index. It waits, so that no queue is ever full.
  void push(const Rig& rig, int camera, int64_t first, int64_t end) const {
    Recorder recorder = rig.recorder(camera);
    for (int64_t index = first; index < end; ++index) {
      recorder.push(std::vector<uint8_t>(frame_bytes, still ? 0 : index).data(), 0, no_timestamp,
                    {.index = index});
      for (auto now = recorder.stats(); now.frames_in - now.frames_out - now.dropped > 4 && !queues;
           now = recorder.stats()) {
        std::this_thread::yield();
      }
    }
  }

  void push_both(const Rig& rig, int64_t first, int64_t end) const {
    for (const int camera : {0, 1}) push(rig, camera, first, end);
  }

  std::vector<int> levels(const std::string& name) const {
    const std::string bytes = scratch.read(name);
    std::vector<int> found;
    for (size_t at = 0; at < bytes.size(); at += frame_bytes)
      found.push_back(static_cast<uint8_t>(bytes[at]));
    return found;
  }

  /// A letter for each row of a log: o for ok, - for camera, x for corrupt and q for queue.
  std::string statuses(const std::string& stem, int64_t first = 0) const {
    std::istringstream log(scratch.read(stem + ".frames.csv"));
    std::string found;
    std::string row;
    for (std::getline(log, row); std::getline(log, row);) {
      EXPECT_EQ(std::stoll(row), first + std::ssize(found));
      const std::string status = row.substr(row.find(',') + 1, 2);
      found += status == "ca" ? '-' : status == "co" ? 'x' : status[0];
    }
    return found;
  }

  testing_support::Scratch scratch;
  bool still = false;  ///< Every level is 0 instead.
  bool queues = false;
};

TEST_P(Rigs, FilesShareTheirFirstAndLastIndex) {
  Rig rig(pushed("new/{name}.raw"));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "has not been started", push(rig, 0, 0, 1));
  rig.start();
  push(rig, 0, 0, 3);
  push(rig, 0, 5, 8);
  push(rig, 1, 2, 6);
  rig.finish();
  push(rig, 1, 8, 9);  // A camera's callback may still come.
  EXPECT_EQ(levels("new/cam0.raw"), (std::vector{0, 1, 2, 2, 2, 5, 6, 7}));
  EXPECT_EQ(levels("new/cam1.raw"), (std::vector{2, 2, 2, 3, 4, 5, 5, 5}));
  EXPECT_EQ(statuses("new/cam1"), "--oooo--");
  const RecorderStats stats = rig.recorder(1).stats();
  EXPECT_EQ(std::tuple(stats.frames_in, stats.frames_out, stats.missed, stats.repeated),
            std::tuple(4, 4, 4, 4));
}

TEST_P(Rigs, AnSdksNumbersAndClocksAreEnoughToMatchItsFrames) {
  Rig rig(pushed("{n}.raw"));
  rig.start();
  const auto start = std::chrono::steady_clock::now().time_since_epoch() + 1s;
  for (int i = 0; i < 9; ++i) {
    for (const int n : {0, 1}) {
      const Identity identity{unknown, (65530 + 3 * n + i) % 65536,
                              (n * 5000 + i) * int64_t{100'000'000},
                              (start + i * 100ms + n * 2ms) / 1ns};
      if (n == 0 && i == 7) {
        rig.recorder(n).report_corrupt(identity);
      } else if (n == 0 || (i != 0 && i != 3)) {
        rig.recorder(n).push(std::vector<uint8_t>(frame_bytes, i).data(), 0, no_timestamp,
                             identity);
      }
    }
  }
  std::this_thread::sleep_until(std::chrono::steady_clock::time_point(start + 900ms));
  rig.finish();
  EXPECT_EQ(levels("0.raw"), (std::vector{0, 1, 2, 3, 4, 5, 6, 6, 8}));
  EXPECT_EQ(levels("1.raw"), (std::vector{1, 1, 2, 2, 4, 5, 6, 7, 8}));
  EXPECT_EQ(statuses("0") + " " + statuses("1"), "oooooooxo -oo-ooooo");
  EXPECT_DOUBLE_EQ(rig.stats(1).lag_max_ms, 2);
}

TEST_P(Rigs, ATrialHasItsOwnFilesAndCountsFromZero) {
  Rig rig(pushed("{trial}/{n}.raw"), {.trials = true});
  rig.start();
  push_both(rig, 0, 4);
  rig.start_trial("mouse/1");
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "is running", rig.start_trial());
  push(rig, 0, 4, 9);
  push(rig, 1, 5, 7);
  rig.stop_trial();
  EXPECT_EQ(levels("mouse_1/0.raw"), (std::vector{4, 5, 6, 7, 8}));
  EXPECT_EQ(levels("mouse_1/1.raw"), (std::vector{5, 5, 6, 6, 6}));
  const TrialInfo trial = rig.trial();
  EXPECT_EQ(std::tuple(trial.state, trial.first_index, trial.frames, trial.dropped),
            std::tuple(FL_TRIAL_ENDED, 4, 5, 3));

  push_both(rig, 9, 20);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "exists", rig.start_trial("mouse/1"));
  rig.start_trial();
  push_both(rig, 20, 22);
  rig.finish();
  EXPECT_EQ(levels("001/1.raw"), (std::vector{20, 21}));
  EXPECT_EQ(scratch.names(), (Names{"001", "mouse_1"}));
  EXPECT_EQ(rig.recorder(0).stats().frames_in, 7);
}

TEST_P(Rigs, CamerasTakeTurnsAtKeyFramesUnlessTheGopIsGiven) {
  still = true;  // x264 takes a change of level for a cut.
  using Keys = std::array<std::vector<int64_t>, 2>;
  const auto keys_with = [&](int gop) {
    Keys keys;
    std::vector<RigCamera> cameras = pushed("", {.encode = {.gop = gop}});
    for (const int n : {0, 1}) {
      cameras[n].options.on_packet = [&, n](const Packet& packet) {
        if (packet.key_frame) keys.at(n).push_back(packet.index);
      };
    }
    Rig rig(cameras);
    rig.start();
    push_both(rig, 0, 45);
    for (const int n : {0, 1}) rig.recorder(n).request_key_frame();
    push_both(rig, 45, 70);
    rig.finish();
    return keys;
  };
  EXPECT_EQ(keys_with(0), (Keys{{{0, 20, 40, 45, 65}, {0, 19, 39, 45, 64}}}));
  EXPECT_EQ(keys_with(20), (Keys{{{0, 20, 40, 45, 65}, {0, 20, 40, 45, 65}}}));
}

TEST_P(Rigs, APreRollStartsAtAKeyFrameThatAllCamerasShare) {
  std::array<std::vector<int64_t>, 2> keys;
  std::vector<RigCamera> cameras = pushed("{n}.mp4", {.encode = {.gop = 1000}});
  for (const int n : {0, 1}) {
    cameras[n].options.on_packet = [&, n](const Packet& packet) {
      if (packet.key_frame) keys.at(n).push_back(packet.index);
    };
    cameras[n].options.outputs = {{.path = scratch.path("raw{n}.raw")}};
    cameras[n].duration = 0.4;
  }
  Rig rig(cameras, {.pre_roll = 1});
  rig.start();
  push(rig, 0, 0, 33);
  push(rig, 1, 0, 19);
  push(rig, 1, 22, 33);
  rig.start_trial("a");
  push_both(rig, 33, 40);
  while (rig.trial().state == FL_TRIAL_RUNNING) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(std::tuple(rig.trial().first_index, rig.trial().pre_roll_frames, rig.trial().frames),
            std::tuple(20, 13, 17));
  rig.finish();
  EXPECT_EQ(statuses("1-a"), "--" + std::string(15, 'o'));
  EXPECT_EQ(levels("raw1-a.raw").at(2), 22);
  for (const auto& own : keys) EXPECT_EQ(std::ranges::count(own, 20), 1);
  EXPECT_NE(scratch.read("raw0-a.tags.csv").find(R"("pre_roll_frames","13")"), std::string::npos);
}

TEST_P(Rigs, AnOutageOfOverAMinuteStaysAGapWithItsRows) {
  std::vector<int64_t> indices;
  Recorder recorder(scratch.path("a.mp4"), {.size = {side, side},
                                            .format = "gray8",
                                            .fps = 1,
                                            .live = true,
                                            .device = GetParam(),
                                            .segment_seconds = 50,
                                            .on_packet = [&](const Packet& packet) {
                                              EXPECT_EQ(packet.time, packet.index * 1'000'000'000);
                                              indices.push_back(packet.index);
                                            }});
  for (const int64_t i : {0, 61, 213}) {
    recorder.push(std::vector<uint8_t>(frame_bytes).data(), 0, no_timestamp,
                  {.frame_id = i, .camera_ns = i * 1'000'000'000});
  }
  recorder.finish();
  ASSERT_EQ(indices.size(), 64U);
  EXPECT_EQ(std::vector(indices.end() - 3, indices.end()), (std::vector<int64_t>{61, 200, 213}));
  EXPECT_EQ(statuses("a-000001", 50), std::string(11, '-') + "o" + std::string(138, '-'));
  EXPECT_EQ(statuses("a-000004", 200), std::string(13, '-') + "o");
}

TEST_P(Rigs, SetsComeForEveryIndexHoweverSlowTheirReader) {
  queues = true;
  Rig rig(pushed("", {.outputs = {{.sets = true}}}));
  rig.start();
  push(rig, 0, 0, 30);
  push(rig, 1, 1, 4);
  const std::vector targets{Frame({{side, side}, "gray8"}), Frame({{side, side}, "gray8"})};
  std::array<std::string, 2> found;
  for (int64_t index = 0; const std::optional<FrameSet> set = rig.read(targets); ++index) {
    ASSERT_EQ(set->index, index);
    for (const int n : {0, 1}) {
      found.at(n) += "o-xq"[static_cast<int>(set->statuses[n])];
      EXPECT_TRUE(set->statuses[n] != FrameStatus::ok || *targets[n].read().data() == index);
    }
    if (index == 10) rig.stop();
  }
  EXPECT_EQ(found[0], std::string(24, 'o') + "qqqqqq");
  EXPECT_EQ(found[1], "-ooo" + std::string(26, '-'));
}

TEST_P(Rigs, WithFailOnDropTheFilesAreWholeAndTheFinishFails) {
  Rig rig(pushed("{n}.raw", {.fail_on_drop = true}));
  rig.start();
  push(rig, 0, 0, 3);
  push(rig, 1, 1, 3);
  EXPECT_ERROR(FL_ERROR_IO, "1.raw' lacks 1 frame,", rig.finish());
  EXPECT_EQ(rig.stats(0).failure, nullptr);
  EXPECT_EQ(levels("1.raw").size(), 3U);
}

TEST_P(Rigs, ACameraThatGivesNothingFailsAlone) {
  Rig rig(pushed("{n}.raw"));
  rig.start();
  push(rig, 0, 0, 2);
  EXPECT_ERROR(FL_ERROR_IO, "camera 1: no frame came", rig.finish());
  EXPECT_EQ(scratch.names(), (Names{"0.frames.csv", "0.raw", "0.tags.csv"}));
}

TEST_P(Rigs, AWrongCallLeavesNothing) {
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "put {n} in it", Rig(pushed("new/a.mp4")));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "camera 0: ", Rig(pushed("new/{n}.mp4", {.encode = {.qp = 99}})));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "needs trials", Rig(pushed("{trial}{n}.mp4")));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "whole pre-roll",
               Rig(pushed("{n}.mp4", {.segment_seconds = 1}), {.pre_roll = 2}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "no camera records",
               Rig(pushed("", {.outputs = {{.newest = true}}}), {.trials = true}));
  Source file("sim:", {.size = {side, side}});
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "live sources", Rig({{.source = &file, .path = "a.mp4"}}));
  Source camera("sim:", {.size = {side, side}, .live = true});
  {
    Rig rig({{.source = &camera, .path = scratch.path("a.mp4")}});
    EXPECT_ERROR(FL_ERROR_ARGUMENT, "a rig reads", camera.read());
    EXPECT_ERROR(FL_ERROR_ARGUMENT, "finish the rig", rig.recorder(0).finish());
    EXPECT_ERROR(FL_ERROR_ARGUMENT, "from its camera's source", push(rig, 0, 0, 1));
    EXPECT_ERROR(FL_ERROR_ARGUMENT, "records all the time", rig.start_trial());
  }
  EXPECT_EQ(scratch.names(), Names());
}

TEST_P(Rigs, ACallbackCannotWaitForItsRigButMayReleaseIt) {
  std::optional<Rig> rig;
  std::promise<void> started;
  std::promise<void> released;
  const int64_t before = counters().live_allocations;
  const auto on_packet = [&](const Packet&) {
    started.get_future().wait();
    EXPECT_ERROR(FL_ERROR_DEADLOCK, "callback", rig->finish());
    rig.reset();
    released.set_value();
  };
  {
    const Source camera("sim:", {.size = {side, side}, .device = GetParam(), .live = true});
    rig.emplace(std::vector<RigCamera>{
        {.source = &camera, .options = {.device = GetParam(), .on_packet = on_packet}}});
  }
  rig->start();
  started.set_value();
  released.get_future().wait();
  while (counters().live_allocations > before) std::this_thread::sleep_for(1ms);
}

INSTANTIATE_TEST_SUITE_P(Rig, Rigs, testing::Values(cpu, 0),
                         [](const auto& test) { return test.param == cpu ? "Cpu" : "Gpu"; });

}  // namespace
