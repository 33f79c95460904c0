#include "pipeline/frame_clock.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "base/log.hpp"
#include "frame/buffer.hpp"

namespace fl {
namespace {

using Times = std::vector<int64_t>;

constexpr int64_t ms = 1'000'000;
constexpr int64_t day = 86'400'000;

/// The rate is 100 frames a second.
class FrameTimes : public testing::Test {
 protected:
  FrameTimes() {
    set_log_handler([this](LogLevel, const std::string& message) { log.push_back(message); });
  }
  ~FrameTimes() override { set_log_handler(nullptr); }

  /// The stamps are in nanoseconds, and so is the result.
  Times place(const Times& stamps, const Times& arrivals_ms = {}) {
    FrameClock clock(std::make_shared<ClockOptions>(options));
    std::vector<FrameTime> placed;
    for (size_t i = 0; i < stamps.size(); ++i) {
      const std::chrono::milliseconds arrival(arrivals_ms.empty() ? 0 : arrivals_ms[i]);
      placed.push_back(clock.advance(stamps[i], Clock::time_point(arrival)));
      clock.report();
    }
    clock.conclude();
    Times times;
    for (const FrameTime& time : placed) times.push_back(time.get());
    return times;
  }

  static Times in_ms(Times values) {
    for (int64_t& value : values) value = value == no_timestamp ? value : value * ms;
    return values;
  }

  ClockOptions options{.rate = {100, 1}, .rate_is_known = true};
  std::vector<std::string> log;
};

TEST_F(FrameTimes, GapsStayAndMissingStampsAreFilled) {
  EXPECT_EQ(place(in_ms({no_timestamp, -5, 45, 55, no_timestamp, 75, 60'075, 60'085})),
            in_ms({0, 10, 60, 70, 80, 90, 60'090, 60'100}));
  EXPECT_TRUE(log.empty());
}

TEST_F(FrameTimes, OneBadStampMovesNoOtherFrame) {
  const Times good = in_ms({1000, 1010, 1020, 1030, 1040, 1050, 1060});
  for (const int64_t bad :
       {1020 * ms, int64_t{0}, 1500 * ms, 600'000 * ms, 30 * day * ms, INT64_MAX, INT64_MIN + 1}) {
    Times stamps = good;
    stamps[3] = bad;
    log.clear();
    EXPECT_EQ(place(stamps), in_ms({0, 10, 20, 30, 40, 50, 60})) << bad;
    EXPECT_EQ(log.size(), 1U) << bad;
  }
}

TEST_F(FrameTimes, ABadFirstOrLastStampCostsNothing) {
  for (const int64_t bad : {int64_t{0}, 20'000 * day}) {
    const int64_t start = 10'000 * day;
    const Times expected = in_ms({0, 10, 20, 30});
    EXPECT_EQ(place(in_ms({bad, start, start + 10, start + 20})), expected) << bad;
    EXPECT_EQ(place(in_ms({start, start + 10, start + 20, bad})), expected) << bad;
  }
}

TEST_F(FrameTimes, TheLastFrameKeepsAShortGapButNoVastOne) {
  EXPECT_EQ(place(in_ms({0, 10, 20, 30, 5000})), in_ms({0, 10, 20, 30, 5000}));
  EXPECT_TRUE(log.empty());
  EXPECT_EQ(place(in_ms({0, 10, 20, 30, 1'800'000})), in_ms({0, 10, 20, 30, 40}));
  EXPECT_EQ(log.size(), 1U);
}

TEST_F(FrameTimes, AClockThatRestartsOrIsSetIsFollowedAnew) {
  for (const int64_t start : {int64_t{0}, 400 * day}) {
    log.clear();
    EXPECT_EQ(place(in_ms({500, 510, 520, start, start + 10, start + 40, start + 50})),
              in_ms({0, 10, 20, 30, 40, 70, 80}));
    EXPECT_EQ(log.size(), 1U);
  }
}

TEST_F(FrameTimes, ALongPauseStaysIfTheHostWaitedToo) {
  const Times stamps{0, 10, day, day + 10};
  EXPECT_EQ(place(in_ms(stamps), stamps), in_ms(stamps));
}

TEST_F(FrameTimes, ATimeLapseKeepsItsIntervals) {
  const Times stamps = in_ms({0, day, 2 * day, 3 * day, 4 * day});
  EXPECT_EQ(place(stamps), stamps);
}

TEST_F(FrameTimes, ALiveCameraThatRestartsWasAwayForAsLongAsTheHostWaited) {
  options.live = true;
  EXPECT_EQ(place(in_ms({500, 510, 0, 10}), {0, 10, 3010, 3020}), in_ms({0, 10, 3010, 3020}));
}

TEST_F(FrameTimes, StampsInAnotherUnitAreNamedAndGiveWayToTheRate) {
  for (const int64_t step : {1, 10, 10'000}) {
    Times stamps;
    Times expected;
    for (int i = 0; i < 20; ++i) {
      stamps.push_back(i * step);
      expected.push_back(i * 10 * ms);
    }
    log.clear();
    EXPECT_EQ(place(stamps), expected);
    ASSERT_EQ(log.size(), 1U);
    EXPECT_TRUE(log[0].starts_with("timestamps are nanoseconds")) << log[0];
  }
}

TEST_F(FrameTimes, AnyStampsGiveTimesThatIncrease) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    Times stamps{0};
    while (stamps.size() < 30) {
      const auto any = static_cast<int64_t>(random());
      const int64_t near = stamps.back() / 2 * 2 % (int64_t{1} << 62);
      const std::array choices{any, any >> random() % 64, no_timestamp, near, near + 10 * ms};
      stamps.push_back(choices[std::min<size_t>(random() % 8, choices.size() - 1)]);
    }
    const Times times = place(stamps);
    ASSERT_EQ(times[0], 0);
    ASSERT_EQ(std::ranges::adjacent_find(times, std::greater_equal()), times.end()) << round;
  }
}

}  // namespace
}  // namespace fl
