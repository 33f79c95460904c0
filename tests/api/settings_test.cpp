// What `auto` means, how tags merge with options, and the developed size: the library decides them.

#include "api/coded.hpp"
#include "api/support.hpp"

namespace {

using namespace framelane;
using testing_support::bytes_of;

constexpr Size sensor{96, 64};
constexpr int everything = FL_AUTO_BLACK | FL_AUTO_WHITE | FL_AUTO_WB;

class AutoRest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() != cpu) NEED_GPU();
  }

  testing_support::Bytes developed(const DevelopOptions& options, const Frame& source) const {
    Developer(options, GetParam()).develop(source, rgb);
    return bytes_of(rgb);
  }

  Frame raw = Source("sim:", {.size = sensor}).read().value();
  Frame rgb{{sensor, "rgb"}};
};

TEST_P(AutoRest, MeasuresWhatIsNotGiven) {
  const auto means = [&](DevelopOptions given, int flags, Gamma gamma) {
    DevelopOptions spelled_out = given;
    spelled_out.automatic = flags;
    spelled_out.gamma = gamma;
    given.automatic = FL_AUTO_REST;
    return developed(given, raw) == developed(spelled_out, raw);
  };
  EXPECT_TRUE(means({}, everything, Gamma::srgb));
  EXPECT_FALSE(means({}, everything, Gamma::none));
  EXPECT_TRUE(means({.black = 30}, everything - FL_AUTO_BLACK, Gamma::srgb));
  EXPECT_TRUE(means({.wb = {1, 1, 3}}, everything - FL_AUTO_WB, Gamma::srgb));
  EXPECT_TRUE(means({.white = 250}, everything - FL_AUTO_WHITE, Gamma::srgb));
  EXPECT_TRUE(means(merge({}, {.white = 250}), everything, Gamma::srgb));
  EXPECT_TRUE(means({.gamma = Gamma::bt709}, everything, Gamma::bt709));
  EXPECT_TRUE(means({.fixed = FL_FIXED_BLACK | FL_FIXED_WHITE | FL_FIXED_WB | FL_FIXED_GAMMA}, 0,
                    Gamma::none));
}

TEST_P(AutoRest, GivesNoSecondGamma) {
  const Frame picture({sensor, "rgb"});
  Developer().develop(raw, picture);
  EXPECT_EQ(developed({.automatic = FL_AUTO_REST}, picture),
            developed({.automatic = everything}, picture));
}

TEST_P(AutoRest, WhatWasMeasuredFreezesThePicture) {
  const DevelopOptions automatic{.automatic = FL_AUTO_REST, .flip = Flip::vertical};
  Developer developer(automatic, GetParam());
  EXPECT_FALSE(developer.measured());
  developer.develop(raw, rgb);
  const testing_support::Bytes live = bytes_of(rgb);
  const DevelopOptions frozen = developer.measured().value();
  EXPECT_EQ(frozen.automatic, 0);
  const testing_support::Bytes again = developed(frozen, raw);
  for (size_t i = 0; i < live.size(); ++i) ASSERT_NEAR(again[i], live[i], 1) << i;
  EXPECT_NE(developed({.flip = Flip::vertical}, raw), live);

  for (const std::vector<Output>& further : {std::vector<Output>(), {{.newest = true}}}) {
    Recorder recorder("/dev/null", raw.spec(),
                      {.develop = automatic,
                       .container = "rgb",
                       .device = GetParam(),
                       .overwrite = true,
                       .outputs = further});
    EXPECT_FALSE(recorder.measured());
    recorder.push(raw);
    recorder.finish();
    const DevelopOptions recorded = recorder.measured(static_cast<int>(further.size())).value();
    EXPECT_EQ(std::tie(recorded.black, recorded.white, recorded.wb, recorded.gamma),
              std::tie(frozen.black, frozen.white, frozen.wb, frozen.gamma));
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, AutoRest, testing::Values(cpu));
INSTANTIATE_TEST_SUITE_P(Gpu, AutoRest, testing::Values(0));

TEST(Settings, TagsFillWhatTheUserLeftAlone) {
  const DevelopOptions tags{.black = 64, .white = 1000, .wb = {2, 1, 3}, .gamma = Gamma::srgb};
  const DevelopOptions merged =
      merge({.white = 900, .flip = Flip::both, .fixed = FL_FIXED_GAMMA}, tags);
  EXPECT_EQ(merged.black, 64);
  EXPECT_EQ(merged.white, 900);
  EXPECT_EQ(merged.wb, tags.wb);
  EXPECT_EQ(merged.gamma, Gamma::none);
  EXPECT_EQ(merged.flip, Flip::both);
  EXPECT_EQ(merged.fixed, FL_FIXED_GAMMA);
}

TEST(Settings, TheDevelopedSizeFollowsTheCropAndTheFormat) {
  const auto size_of = [](const char* format, Rectangle crop) {
    const Size size = developed_size({{65, 33}, "bggr8"}, format, {.crop = crop});
    return std::pair(size.width, size.height);
  };
  EXPECT_EQ(size_of("rgb", {}), std::pair(65, 33));
  EXPECT_EQ(size_of("nv12", {}), std::pair(64, 32));
  EXPECT_EQ(size_of("nv12", {1, 1, 9, 4}), std::pair(8, 4));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "reaches outside", size_of("rgb", {60, 0, 9, 4}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "cannot develop into", size_of("rggb8", {}));
}

}  // namespace
