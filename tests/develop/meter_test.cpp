// A meter's readings: shared between developers, and read back as options.

#include "develop/meter/meter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "develop/developer.hpp"
#include "frame/copy.hpp"
#include "support/needs.hpp"

namespace fl {
namespace {

using Samples = std::vector<uint16_t>;

constexpr Size sensor{160, 120};
constexpr Look all_automatic{.automatic = {true, true, true}, .gamma = Gamma::srgb};
constexpr Rgb dim{0.15F, 0.3F, 0.2F};
constexpr Rgb bright{0.4F, 0.7F, 0.3F};

/// From 0 to 1 across the picture, with some texture.
float light_at(int x, int y) {
  return static_cast<float>(x * (7 + y % 2)) / (8 * sensor.width);
}

/// A 12-bit frame on a pedestal of 64, whose channels rise to these shares of full scale.
Frame capture(const Rgb& peaks, const char* format = "rggb12", Size size = sensor) {
  Frame frame = Frame::allocate({&find_format(format), size}, Place{});
  const Access pixels(frame, Mode::write);
  const bool mono = frame.spec().format->family == Family::mono;
  for (int y = 0; y < size.height; ++y) {
    auto* const row = reinterpret_cast<uint16_t*>(pixels.image().planes[0].row(y));
    for (int x = 0; x < size.width; ++x) {
      row[x] =
          static_cast<uint16_t>(64 + 4031 * light_at(x, y) * peaks.at(mono ? 1 : x % 2 + y % 2));
    }
  }
  return frame;
}

Samples develop(Developer& developer, const Frame& source, const Frame* reading = nullptr) {
  const ImageSpec spec{&find_format("rgb16"), source.spec().size};
  const Frame target = Frame::allocate(spec, Place{}, Layout::continuous(spec));
  developer.develop(source, target, on_host, reading);
  Samples samples(size_t{3} * spec.size.width * spec.size.height);
  std::memcpy(samples.data(), Access(target, Mode::read).image().planes[0].data,
              2 * samples.size());
  return samples;
}

int largest_difference(const Samples& a, const Samples& b) {
  int largest = 0;
  for (size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b.at(i)));
  return largest;
}

/// The parameter says whether the work runs on a GPU.
class Meters : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    NEED_GPU();
    gpu_ = &open_gpu(0);
    work_.emplace(*gpu_);
  }

  Place place() const { return gpu_ ? Place{Memory::device, gpu_} : Place{}; }

  Frame measure(Meter& meter, const Frame& source, const Look& look = all_automatic) {
    const Frame there = Frame::allocate(source.spec(), place());
    copy(source, there);
    Frame reading = Frame::allocate(Meter::reading_spec(), place());
    meter.measure(there, look, reading, work_ ? work_->get() : Stream{});
    return reading;
  }

  float white_after(Meter& meter, const Frame& source, const Look& look = all_automatic) {
    measure(meter, source, look);
    return meter.latest().value().white;
  }

  /// Develops the frames, and the last again with the measured values fixed. Returns those values.
  Levels expect_frozen_alike(const std::vector<Frame>& frames, Look look, int tolerance) {
    Developer automatic({.look = look}, gpu_);
    Samples wanted;
    for (const Frame& frame : frames) wanted = develop(automatic, frame);
    const Levels levels = automatic.measured().value();
    look.automatic = {};
    look.black = levels.black;
    look.white = levels.white;
    look.gains = levels.gains;
    Developer frozen({.look = look}, gpu_);
    EXPECT_LE(largest_difference(develop(frozen, frames.back()), wanted), tolerance);
    return levels;
  }

  Gpu* gpu_ = nullptr;

 private:
  std::optional<WorkStream> work_;
};

TEST_P(Meters, HaveNoResultBeforeTheFirstFrame) {
  Meter meter;
  EXPECT_FALSE(meter.latest());
  meter.prepare(capture(dim).spec(), gpu_);
  EXPECT_FALSE(meter.latest());
  Developer manual({}, gpu_);
  develop(manual, capture(dim));
  EXPECT_FALSE(manual.measured());
}

TEST_P(Meters, ReadingsGiveEachFrameItsOwnPictureLaterAndInAnyOrder) {
  const std::vector frames{capture(dim), capture(bright), capture(bright)};
  Developer alone({.look = all_automatic}, gpu_);
  Meter meter;
  std::vector<Samples> wanted;
  std::vector<Frame> readings;
  for (const Frame& frame : frames) {
    wanted.push_back(develop(alone, frame));
    readings.push_back(measure(meter, frame));
  }
  ASSERT_NE(wanted[1], wanted[2]);
  Developer sharing({.look = all_automatic}, gpu_);
  for (const int i : {2, 0, 1})
    EXPECT_EQ(develop(sharing, frames[i], &readings[i]), wanted[i]) << i;
  EXPECT_FALSE(sharing.measured());

  // The reading is fetched from a GPU like any other frame.
  Developer on_cpu({.look = all_automatic}, nullptr);
  EXPECT_LE(largest_difference(develop(on_cpu, frames[1], &readings[1]), wanted[1]), 16);
}

TEST_P(Meters, ALookWithNothingAutomaticIgnoresAReading) {
  Meter meter;
  const Frame reading = measure(meter, capture(dim));
  Developer manual({}, gpu_);
  EXPECT_EQ(develop(manual, capture(dim), &reading), develop(manual, capture(dim)));
}

TEST_P(Meters, FollowSlowlyUntilTheShapeOrTheAutomaticSettingsChange) {
  constexpr Look ae_only{.automatic = {.black = true, .white = true}};
  const auto first_white = [&](const Frame& frame, const Look& look) {
    Meter fresh;
    return white_after(fresh, frame, look);
  };
  Meter meter;
  const float before = white_after(meter, capture(dim));
  const float after = white_after(meter, capture(bright));
  EXPECT_GT(after, before);
  EXPECT_LT(after, 0.7F * first_white(capture(bright), all_automatic));
  EXPECT_EQ(white_after(meter, capture(bright), ae_only), first_white(capture(bright), ae_only));
  const Frame smaller = capture(dim, "rggb12", {128, 96});
  EXPECT_EQ(white_after(meter, smaller, ae_only), first_white(smaller, ae_only));
  meter.start_afresh();
  const Frame brighter = capture(bright, "rggb12", {128, 96});
  EXPECT_EQ(white_after(meter, brighter, ae_only), first_white(brighter, ae_only));
}

TEST_P(Meters, FixingTheMeasuredValuesGivesTheSamePicture) {
  const Levels colour = expect_frozen_alike({capture(dim), capture(bright)}, all_automatic, 0);
  EXPECT_NEAR(colour.black, 64, 24);
  EXPECT_GT(colour.gains[0], 1.5F);
  const Levels mono =
      expect_frozen_alike({capture(dim, "gray12"), capture(bright, "gray12")}, all_automatic, 0);
  EXPECT_LT(mono.white, 2048);
  EXPECT_EQ(mono.gains, (Rgb{1, 1, 1}));
  expect_frozen_alike({capture({1, 1, 1}, "gray12")}, all_automatic, 0);
  const Look awb_only{.black = 64, .white = 3000, .automatic = {.gains = true}};
  EXPECT_NEAR(expect_frozen_alike({capture(bright)}, awb_only, 0).white, 3000, 0.01);
}

TEST_P(Meters, AWhiteLevelAboveTheLargestSampleComesBackAsSmallerGains) {
  const Look look{.gains = {2, 1, 1.5F}, .automatic = {.white = true}};
  const Levels levels = expect_frozen_alike({capture({0.8F, 0.6F, 0.4F})}, look, 1);
  EXPECT_EQ(levels.white, 4095);
  EXPECT_LT(levels.gains[1], 0.8F);
}

TEST_P(Meters, AWhiteLevelBelowZeroComesBackAsLargerGains) {
  const Frame frame = Frame::allocate({&find_format("rgb_f32"), sensor}, Place{});
  {
    const Access pixels(frame, Mode::write);
    for (int y = 0; y < sensor.height; ++y) {
      auto* const row = reinterpret_cast<float*>(pixels.image().planes[0].row(y));
      for (int i = 0; i < 3 * sensor.width; ++i) row[i] = light_at(i / 3, y) / 2 - 1;
    }
  }
  const Levels levels =
      expect_frozen_alike({frame}, {.black = -1, .automatic = {.white = true}}, 1);
  EXPECT_GT(levels.white, 0);
  EXPECT_GT(levels.gains[1], 1.5F);
}

TEST_P(Meters, RefuseACropOutsideTheSourceAndAFrameThatIsNoReading) {
  Meter meter;
  Look look = all_automatic;
  look.crop = {{100, 0}, sensor};
  EXPECT_THROW(measure(meter, capture(dim), look), Error);
  EXPECT_THROW(meter.measure(capture(dim), all_automatic, capture(dim), {}), Error);
  EXPECT_FALSE(meter.latest());
}

INSTANTIATE_TEST_SUITE_P(Develop, Meters, testing::Bool(),
                         [](const auto& test) { return test.param ? "Gpu" : "Cpu"; });

}  // namespace
}  // namespace fl
