#include "mux/rate_meter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace fl {
namespace {

/// Of 3000 frames, with a nominal rate of 30. `time_of` gives a frame's time in periods.
template <class TimeOf>
FrameRate measure(double fps, TimeOf time_of) {
  RateMeter meter({30, 1});
  for (int frame = 0; frame < 3000; ++frame) meter.add(std::llround(time_of(frame) * 1e9 / fps));
  return meter.rate();
}

TEST(RateMeter, FindsEvenRates) {
  for (const FrameRate rate : {FrameRate{30, 1}, {100, 1}, {30000, 1001}, {25, 2}, {1, 10}})
    EXPECT_EQ(measure(rate.fps(), [](int frame) { return frame; }), rate) << rate.fps();
}

TEST(RateMeter, LooksPastJitterDriftDropsAndPauses) {
  std::minstd_rand random;
  std::uniform_real_distribution jitter(-0.2, 0.2);
  const FrameRate rate{100, 1};
  EXPECT_EQ(measure(100, [&](int frame) { return frame + jitter(random); }), rate);
  EXPECT_EQ(measure(100.005, [](int frame) { return frame; }), rate);
  EXPECT_EQ(measure(100, [](int frame) { return frame + frame / 7; }), rate);
  EXPECT_EQ(measure(100, [](int frame) { return frame + frame / 500 * 6000; }), rate);
}

TEST(RateMeter, OneStepOverturnsTheRateOnlyIfItIsFarOff) {
  for (const auto& [step, fps] : {std::pair{10'300'000, 100}, {20'000'000, 50}}) {
    RateMeter meter({100, 1});
    meter.add(0);
    meter.add(step);
    EXPECT_EQ(meter.rate().fps(), fps);
  }
}

TEST(RateMeter, FramesThatArriveInBurstsHaveTheirMeanRate) {
  const auto in_fours = [](int frame) { return frame - frame % 4 * 0.99; };
  EXPECT_NEAR(measure(100, in_fours).fps(), 100, 0.2);
}

}  // namespace
}  // namespace fl
