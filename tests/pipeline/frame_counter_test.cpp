#include "pipeline/sync/frame_counter.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace fl {
namespace {

using Numbers = std::vector<int64_t>;

/// A frame of a 100 fps camera. Times are in milliseconds; the host's is the camera's unless given.
struct Shown {
  int64_t frame_id;
  double camera_ms;
  std::optional<double> host_ms{};
};

Numbers indices_of(const std::vector<Shown>& frames, Pacing pacing = Pacing::free_running) {
  FrameCounter counter({{100, 1}, true, pacing});
  Numbers indices;
  for (const auto& [frame_id, camera_ms, host_ms] : frames) {
    const Stamp stamp{
        .identity = {.frame_id = frame_id, .camera_ns = std::llround(camera_ms * 1e6)}};
    const Step step = counter.advance(stamp, std::llround(host_ms.value_or(camera_ms) * 1e6));
    indices.push_back(indices.empty() ? 0 : indices.back() + step.frames);
  }
  return indices;
}

TEST(FrameCounter, NumbersThatWrapOrRestartAreCountedByTheClock) {
  for (const Pacing pacing : {Pacing::free_running, Pacing::hardware_trigger}) {
    EXPECT_EQ(indices_of({{65533, 0}, {65535, 20}, {1, 30}, {2, 40}}, pacing),
              (Numbers{0, 2, 3, 4}));
    EXPECT_EQ(indices_of({{254, 0}, {3, 50}, {4, 60}}, pacing), (Numbers{0, 5, 6}));
    EXPECT_EQ(indices_of({{7, 0}, {8, 10}, {5000, 20}, {5001, 30}}, pacing), (Numbers{0, 1, 2, 3}));
    EXPECT_EQ(indices_of({{7, 0}, {8, 10}, {0, 0, 2010}, {1, 10, 2020}}, pacing),
              (Numbers{0, 1, 201, 202}));
  }
}

TEST(FrameCounter, AClockThatIsSetMovesNoFrame) {
  for (const double set_to : {-5000.0, 520.0, 1.8e12}) {
    EXPECT_EQ(indices_of({{0, 0}, {1, 10}, {2, set_to, 20}, {4, set_to + 20, 40}}),
              (Numbers{0, 1, 2, 4}))
        << set_to;
  }
}

TEST(FrameCounter, ALossThatTheNumbersHideShowsInTheClock) {
  for (const Pacing pacing : {Pacing::free_running, Pacing::hardware_trigger}) {
    EXPECT_EQ(indices_of({{0, 0}, {1, 10}, {2, 30}, {3, 40}, {4, 80}}, pacing),
              (Numbers{0, 1, 3, 4, 8}));
  }
}

TEST(FrameCounter, ATriggerMayPauseButACameraThatRunsFreeMayNot) {
  const std::vector<Shown> frames{{0, 0}, {1, 10}, {2, 3010}, {3, 3020}};
  EXPECT_EQ(indices_of(frames, Pacing::hardware_trigger), (Numbers{0, 1, 2, 3}));
  EXPECT_EQ(indices_of(frames), (Numbers{0, 1, 301, 302}));
}

TEST(FrameCounter, ABacklogKeepsItsIndices) {
  EXPECT_EQ(indices_of({{unknown, 0}, {unknown, 10, 3000}, {unknown, 20, 3000}, {unknown, 3010}}),
            (Numbers{0, 1, 2, 301}));
}

TEST(FrameCounter, OnlyACameraThatIsWellBelowItsRateGetsGaps) {
  for (const auto& [fps, last] :
       {std::pair{99.5, 2400}, {100.5, 2400}, {80.0, 3000}, {50.0, 4800}}) {
    std::vector<Shown> frames;
    for (int i = 0; i <= 2400; ++i) frames.push_back({i, i * 1000 / fps});
    EXPECT_EQ(indices_of(frames).back(), last) << fps;
  }
}

TEST(FrameCounter, TimestampsThatJitterDoNotStretchTheVideo) {
  std::mt19937 random(1);
  std::vector<Shown> frames;
  double time = 0;
  for (int i = 0; i < 10'000; ++i) {
    const double delay = random() % 20 == 0 ? static_cast<double>(random() % 30) : 0;
    frames.push_back({unknown, time = std::max(time + 0.01, 10 * i + delay)});
  }
  EXPECT_LE(indices_of(frames).back(), 9'999 + 3);
}

TEST(FrameCounter, JitterAroundTheToleranceDoesNotAddUpInHalfAnHour) {
  constexpr int count = 180'000;
  for (const double jitter_ms : {0.1, 0.2, 0.5, 2.0}) {
    std::mt19937 random(1);
    std::uniform_real_distribution jitter(-jitter_ms, jitter_ms);
    std::vector<Shown> frames(count);
    for (int i = 0; i < count; ++i) frames[i] = {i, 10.0 * (i + 1) + jitter(random)};
    frames.push_back({count, 10.0 * (count + 2)});  // After a loss that only the clock shows.
    const Numbers indices = indices_of(frames);
    EXPECT_EQ(indices[count - 1], count - 1) << jitter_ms;
    EXPECT_EQ(indices[count], count + 1) << jitter_ms;
  }
}

TEST(FrameCounter, NoNumbersMakeAGapFarLongerThanTheHostHasWaited) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    FrameCounter counter({{100, 1}, round % 2 == 0, static_cast<Pacing>(round % 3)});
    const auto any = [&] {
      return random() % 4 == 0 ? unknown : static_cast<int64_t>(random()) >> random() % 64;
    };
    for (int64_t i = 0; i < 30; ++i) {
      const Step step = counter.advance({any(), {any(), any(), any()}}, i * 10'000'000);
      ASSERT_GE(step.frames, 1);
      ASSERT_LE(step.frames, 2 * 3600 * 100) << round;
    }
  }
}

}  // namespace
}  // namespace fl
