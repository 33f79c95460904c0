// A GPU runs the tasks of AE and AWB in no fixed order, so the order must not matter.

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "develop/harness.hpp"
#include "develop/meter/metering.hpp"
#include "develop/reversed_meter.hpp"

namespace fl {
namespace {

/// The 8-bit sample of channel `c` at a pixel.
using Scene = std::function<int(int x, int y, int c)>;

int lens_cap(int /*x*/, int /*y*/, int /*c*/) {
  return 8;
}

/// It lies between the points of the grid, so only the scan for peaks finds it.
int small_spot(int x, int y, int c) {
  return x >= 324 && x < 328 && y >= 240 && y < 244 ? 150 + 30 * c : 8;
}

/// Its bright red makes AE look for headroom above the sensor's peak.
int tinted_ramp(int x, int y, int c) {
  return c == 0 && y < 24 ? 200 : 8 + x * (c == 1 ? 10 : 5) / 40;
}

int clipped_ramp(int x, int y, int c) {
  return 8 + (x + y) * (c == 1 ? 3 : 2) / 8;
}

void expect_alike(const MeterState& a, const MeterState& b) {
  EXPECT_NEAR(a.reading.levels.black, b.reading.levels.black, 1e-4);
  EXPECT_NEAR(a.reading.levels.white, b.reading.levels.white, 1e-3);
  for (int c = 0; c < 3; ++c)
    EXPECT_NEAR(a.reading.levels.gains[c], b.reading.levels.gains[c], 1e-5);
  EXPECT_EQ(std::tie(a.blank, a.wants_peaks, a.scanned),
            std::tie(b.blank, b.wants_peaks, b.scanned));
  EXPECT_EQ(a.points, b.points);
}

TEST(MeterOrder, ReversedTasksGiveTheSameReadings) {
  std::minstd_rand noise;
  testing_support::GuardedImage image({&find_format("rggb8"), {640, 480}});
  int frames_with_peaks = 0;
  for (const Automatic automatic :
       {Automatic{true, true, true}, {.white = true}, {.gains = true}}) {
    for (const Scene scene : {small_spot, tinted_ramp, clipped_ramp}) {
      MeterState forward{};
      MeterState reversed{};
      for (int frame = 0; frame < 4; ++frame) {
        const Scene shown = frame == 0 ? lens_cap : scene;
        image.fill([&](int, int x, int y) {
          return std::min(shown(x, y, x % 2 + y % 2) + static_cast<int>(noise() % 2), 255);
        });
        const Look look{.automatic = automatic};
        measure_on_host({image.image(), look, &forward, frame == 0});
        run_reversed(Metering({image.image(), look, &reversed, frame == 0}));
        expect_alike(forward, reversed);
        frames_with_peaks += frame > 0 && forward.scanned ? 1 : 0;
      }
      EXPECT_FALSE(forward.blank && automatic.white);
    }
  }
  EXPECT_GE(frames_with_peaks, 9);
}

}  // namespace
}  // namespace fl
