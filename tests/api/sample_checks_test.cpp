// Wrong samples are told wherever the frames are, and whichever way they come in.

#include <cmath>
#include <mutex>
#include <thread>

#include "api/support.hpp"
#include "support/scratch.hpp"
#if FRAMELANE_HAS_CUDA
#include "support/kernels.hpp"
#endif

namespace {

using namespace framelane;
using namespace testing_support;

constexpr Size extent{96, 64};

class Checked : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() != cpu) NEED_GPU();
    fl_set_log_callback(
        [](fl_log_level level, const char* message, void* user) {
          auto& self = *static_cast<Checked*>(user);
          const std::lock_guard lock(self.mutex_);
          if (level == FL_LOG_WARNING) self.warnings_.emplace_back(message);
        },
        this);
  }
  void TearDown() override { fl_set_log_callback(nullptr, nullptr); }

  /// Waves from 0 to `peak`, where the work runs.
  template <class Sample>
  static Frame waves(const char* format, double peak, int channels = 1) {
    const Frame frame({extent, format});
    {
      const WriteAccess pixels = frame.write();
      for (int y = 0; y < extent.height; ++y) {
        for (int x = 0; x < extent.width * channels; ++x) {
          reinterpret_cast<Sample*>(pixels.row(y))[x] =
              static_cast<Sample>(peak * (0.5 + 0.5 * std::sin(x / 40.0 + y / 9.0)));
        }
      }
    }
    return frame.continuous(GetParam() == cpu ? Memory::host : Memory::device);
  }

  /// Whether exactly one warning has come since the last call, with these words in it.
  testing::AssertionResult warned(std::string_view words) {
    const std::vector<std::string> all = take_warnings();
    if (all.size() == 1 && all[0].find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << testing::PrintToString(all);
  }

  std::vector<std::string> take_warnings() {
    const std::lock_guard lock(mutex_);
    return std::exchange(warnings_, {});
  }

  Scratch folder;

 private:
  std::mutex mutex_;
  std::vector<std::string> warnings_;
};

TEST_P(Checked, OneCallIsToldBeforeItReturns) {
  const Frame rgb({extent, "rgb"});
  Developer developer({}, GetParam());
  developer.develop(waves<uint16_t>("rggb10", 4095), rgb);
  EXPECT_TRUE(warned(R"(format = "rggb12")"));
  developer.develop(waves<uint16_t>("gray16", 1023), rgb);
  EXPECT_TRUE(warned(R"(format = "gray10")"));
  developer.develop(waves<uint16_t>("bgr16", 4095, 3), rgb);
  EXPECT_TRUE(warned("try white = 4095"));
  developer.develop(waves<float>("rgb_f32", 255, 3), rgb);
  EXPECT_TRUE(warned("try white = 255"));
}

TEST_P(Checked, RightSamplesCostNoMessageAndNoAllocation) {
  const Frame rgb({extent, "rgb"});
  const Frame raw = waves<uint16_t>("rggb12", 4095);
  Developer developer({}, GetParam());
  developer.develop(raw, rgb);
  const int64_t allocations = counters().allocations;
  for (int i = 0; i < 100; ++i) developer.develop(raw, rgb);
  EXPECT_EQ(counters().allocations, allocations);
  Developer({.white = 255}, GetParam()).develop(waves<float>("rgb_f32", 255, 3), rgb);
  EXPECT_EQ(*rgb.read().data(), 128);
  EXPECT_EQ(take_warnings(), std::vector<std::string>());
}

TEST_P(Checked, EachRecordingIsToldByItsFinish) {
  const Frame blank = waves<uint16_t>("rggb12", 0);
  const Frame wrong = waves<uint16_t>("rggb12", 65535);
  for (const auto& [before, after] : {std::pair{0, 1}, {0, 1}, {5, 1}, {100, 40}}) {
    Recorder recorder(
        folder.path("a.nv12"),
        {.size = extent, .format = "rggb12", .device = GetParam(), .overwrite = true});
    for (int i = 0; i < before + after; ++i) recorder.push(i < before ? blank : wrong);
    recorder.finish();
    EXPECT_TRUE(warned(R"(format = "rggb16")")) << before;
  }
}

TEST_P(Checked, PictureOptionsForLentFramesAreTold) {
  Recorder recorder(
      folder.path("a.nv12"),
      {.size = extent, .format = "rgb", .develop = {.flip = Flip::both}, .device = GetParam()});
  for (int i = 0; i < 3; ++i) recorder.push(recorder.acquire());
  recorder.finish();
  EXPECT_TRUE(warned("no effect on lent frames"));
}

TEST_P(Checked, AStreamThatGoesWrongLateIsTold) {
  const Frame rgb({extent, "rgb"});
  const Frame right = waves<float>("rgb_f32", 1, 3);
  const Frame wrong = waves<float>("rgb_f32", 255, 3);
  Developer developer({}, GetParam());
  for (int i = 0; i < 100; ++i) developer.develop(right, rgb);
  for (int i = 0; i < 16; ++i) developer.develop(wrong, rgb);
  EXPECT_TRUE(warned("try white = 255"));
}

#if FRAMELANE_HAS_CUDA
using CheckedOnGpu = Checked;

TEST_P(CheckedOnGpu, TheExcerptFollowsTheFrameAndNobodyWaitsForIt) {
  const Frame wrong = waves<uint16_t>("rggb12", 65535);
  const Frame raw = waves<uint16_t>("rggb12", 4095);
  const Frame rgb({extent, "rgb", Memory::device});
  Developer().develop(raw, rgb);  // This loads the kernels.
  const CudaStream producer;
  const CudaStream work;
  stall(producer, 300'000);
  copy(wrong, raw, producer);
  {
    Developer developer;
    for (int i = 0; i < 50; ++i) developer.develop(raw, rgb, work);
  }
  EXPECT_TRUE(producer.busy() || launches_may_block());
  rgb.wait();
  std::vector<std::string> told;
  for (int i = 0; i < 50 && told.empty(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    told = take_warnings();
  }
  ASSERT_EQ(told.size(), 1);
  EXPECT_NE(told[0].find(R"(format = "rggb16")"), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Develop, CheckedOnGpu, testing::Values(0));
#endif

INSTANTIATE_TEST_SUITE_P(Develop, Checked, testing::Values(cpu, 0),
                         [](const auto& test) { return test.param == cpu ? "Cpu" : "Gpu"; });

}  // namespace
