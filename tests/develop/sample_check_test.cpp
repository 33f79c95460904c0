#include "develop/check/sample_check.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "format/layout.hpp"

namespace fl {
namespace {

/// Turns a scene's brightness, from 0 to 1, into what the camera stores.
using Camera = std::function<int(double)>;

Camera reaching(int peak) {
  return [=](double light) { return static_cast<int>(light * peak); };
}

class SampleChecks : public testing::Test {
 protected:
  SampleChecks() {
    set_spelling(Spelling::flags);
    set_log_handler([this](LogLevel, const std::string& message) { warnings_.push_back(message); });
  }
  ~SampleChecks() override {
    set_log_handler({});
    set_spelling(Spelling::fields);
  }

  void start(const Look& look) {
    check_.emplace();
    look_ = look;
    warnings_.clear();
  }

  /// Shows the check some frames that are stored as `actual` and said to be `declared`.
  void show(const std::string& declared, const std::string& actual, const Camera& camera,
            int frames = 1) {
    const ImageSpec spec{&find_format(declared), {96, 32}};
    const Layout layout = Layout::aligned(spec, 64);
    std::vector<uint8_t> bytes(layout.bytes(), 0xff);
    const Image image{spec, layout.planes_at(bytes.data())};
    std::vector<uint16_t> row(spec.size.width);
    for (int y = 0; y < spec.size.height; ++y) {
      for (int x = 0; x < spec.size.width; ++x) {
        const double noise = static_cast<double>(random_() % 100) / 1e4;
        row[x] = camera(0.5 + 0.49 * std::sin(x / 30.0 + y / 7.0) + noise);
      }
      pack_row(find_format(actual).samples, row, image.planes[0].row(y));
    }
    for (int i = 0; i < frames; ++i) check_->examine(image, look_);
    check_->report();
  }

  /// Whether exactly one warning has come, with these words in it.
  testing::AssertionResult warned(const std::string& words) const {
    if (warnings_.size() == 1 && warnings_[0].find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << testing::PrintToString(warnings_);
  }

  int junk(int bits) { return static_cast<int>(random_() % (1 << bits)); }

  std::optional<SampleCheck> check_{std::in_place};
  Look look_;
  std::vector<std::string> warnings_;

 private:
  std::mt19937 random_{1};
};

TEST_F(SampleChecks, HonestDataOfEveryLayoutPasses) {
  for (const PixelFormat& format : all_formats()) {
    if (format.family != Family::mono || !format.raw()) continue;
    for (const int dimming : {1, 8}) {
      start({});
      show(format.name, format.name, reaching(format.samples.largest() / dimming));
      ASSERT_EQ(warnings_, std::vector<std::string>()) << format.name;
    }
  }
}

TEST_F(SampleChecks, DeeperDataIsNamedOnce) {
  show("rggb10", "gray16", reaching(4095), 1000);
  EXPECT_TRUE(warned("try --format rggb12"));
}

TEST_F(SampleChecks, RepeatedLowBitsShowTheShift) {
  show("grbg10", "gray16", [](double light) {
    const int sample = reaching(1023)(light);
    return sample << 5 | sample >> 5;
  });
  EXPECT_TRUE(warned("try --format grbg10_shift5"));
}

TEST_F(SampleChecks, JunkLowBitsPassForDepth) {
  show("rggb12", "gray16", [&](double light) { return reaching(4095)(light) << 4 | junk(4); });
  EXPECT_TRUE(warned("try --format rggb16"));
}

TEST_F(SampleChecks, AShiftedFormatMayHaveJunkAboveButNoPicture) {
  show("rggb10_shift4", "gray16",
       [&](double light) { return junk(2) << 14 | reaching(1023)(light) << 4 | junk(4); });
  EXPECT_TRUE(warnings_.empty());
  start({});
  show("rggb10_shift4", "gray10_shift6", reaching(1023));
  EXPECT_TRUE(warned("try --format rggb10 --shift 6"));
}

TEST_F(SampleChecks, TheOtherByteOrderIsNamed) {
  for (const auto& [declared, actual] : {std::pair{"bggr12", "bggr12be"}, {"gray16be", "gray16"}}) {
    start({});
    show(declared, actual, reaching(find_format(actual).samples.largest()));
    EXPECT_TRUE(warned(std::string("try --format ") + actual));
  }
}

TEST_F(SampleChecks, AFewSamplesJustOverAreOnlyClipped) {
  show("grbg10", "gray16", reaching(1053), 1000);
  EXPECT_TRUE(warned("clipped to white"));
  EXPECT_FALSE(warned("--format"));
}

TEST_F(SampleChecks, ShallowerDataIsNamedOnce) {
  show("grbg16be", "gray16be", reaching(1023), 1000);
  EXPECT_TRUE(warned("try --format grbg10be"));
}

TEST_F(SampleChecks, PackedDataCanOnlyBeDark) {
  show("rggb14_mipi", "rggb14_mipi", reaching(500));
  EXPECT_TRUE(warned("try --white 49"));
  EXPECT_FALSE(warned("--format"));
}

TEST_F(SampleChecks, AKnownWhiteLevelIsTheMeasure) {
  start({.white = 4095});
  show("rggb16", "gray16", reaching(3000));
  EXPECT_TRUE(warnings_.empty());
  start({.white = 4095});
  show("rggb16", "gray16", reaching(200));
  EXPECT_TRUE(warned("4095, so the picture is nearly black; if the scene is dark, use --auto"));
}

TEST_F(SampleChecks, BlackFramesPutTheVerdictOff) {
  show("rggb16", "gray16", reaching(0), 10);
  EXPECT_TRUE(warnings_.empty());
  show("rggb16", "gray16", reaching(4000), 200);
  EXPECT_TRUE(warned("try --format rggb12"));
}

TEST_F(SampleChecks, AFadeFromBlackIsNoFaultUnlessItEndsDark) {
  for (const bool ends_lit : {true, false}) {
    start({});
    show("gray16", "gray16", reaching(0));
    show("gray16", "gray16", reaching(4000), 20);
    if (ends_lit) show("gray16", "gray16", reaching(60000), 20);
    EXPECT_TRUE(warnings_.empty());
    check_->conclude();
    EXPECT_TRUE(ends_lit ? warnings_.empty() : warned("try --format gray12"));
  }
}

TEST_F(SampleChecks, NoiseOnAPedestalIsNoPicture) {
  show(
      "gray16", "gray16", [&](double) { return 500 + junk(6); }, 200);
  check_->conclude();
  EXPECT_EQ(warnings_, std::vector<std::string>());
}

TEST_F(SampleChecks, OptionsThatMakeUpForDarknessAreRespected) {
  for (const Look& look : {Look{.white = 65535}, Look{.gains = {16, 16, 16}},
                           Look{.automatic = {.white = true}}, Look{.scale = {16, 16, 16}}}) {
    start(look);
    show("rggb16", "gray16", reaching(4000));
    EXPECT_EQ(warnings_, std::vector<std::string>());
  }
  start({.automatic = {.white = true}});
  show("rggb16", "gray16", reaching(1000));
  EXPECT_TRUE(warned("black; try --format rggb10"));
}

TEST_F(SampleChecks, AnUnrelatedPictureIsJudgedByItself) {
  show("gray16", "gray16", reaching(60000), 100);
  for (int i = 0; i < 3; ++i) {
    check_->start_afresh();
    show("gray16", "gray16", reaching(4000));
    EXPECT_TRUE(warned("try --format gray12"));
  }
}

TEST_F(SampleChecks, AnUnrelatedPictureGetsAdviceOfItsOwn) {
  show("rggb10", "gray16", reaching(4095));
  EXPECT_TRUE(warned("try --format rggb12"));
  warnings_.clear();
  for (const int peak : {4000, 1000, 16383, 16000}) {
    check_->start_afresh();
    show("rggb10", "gray16", reaching(peak));
  }
  EXPECT_TRUE(warned("try --format rggb14"));
}

TEST_F(SampleChecks, NoiseAboveTheSamplesIsNotTakenForTheOtherByteOrder) {
  show("gray10", "gray16", [&](double light) { return junk(6) << 10 | reaching(1023)(light); });
  EXPECT_TRUE(warned("hold noise"));
}

TEST_F(SampleChecks, EveryMisreadingOfWordsIsToldTheTrueFormatOrOneThatDevelopsAlike) {
  set_spelling(Spelling::keywords);  // Then the format's name holds its shift.
  const auto top_of = [](const PixelFormat& format) {
    return format.samples.bits + format.samples.shift;
  };
  std::vector<const PixelFormat*> formats;
  for (const PixelFormat& format : all_formats()) {
    const bool usual = format.samples.shift == 0 || top_of(format) == word_bits;
    if (format.family == Family::mono && format.sample_bytes() == 2 && usual) {
      formats.push_back(&format);
    }
  }
  for (const PixelFormat* actual : formats) {
    for (const PixelFormat* declared : formats) {
      SCOPED_TRACE(actual->name + " read as " + declared->name);
      const int excess = top_of(*actual) - top_of(*declared);
      // A quarter of the brightness could be a dim scene.
      const bool plausible = excess == 0 || excess == -2;
      start({});
      show(declared->name, actual->name, reaching(actual->samples.largest()));
      if (plausible && actual->samples.packing == declared->samples.packing) {
        EXPECT_EQ(warnings_, std::vector<std::string>());
        continue;
      }
      ASSERT_TRUE(warned("try format="));
      const size_t name = warnings_[0].find('"') + 1;
      const PixelFormat& advised =
          find_format(warnings_[0].substr(name, warnings_[0].find('"', name) - name));
      EXPECT_EQ(advised.samples.packing, actual->samples.packing);
      EXPECT_EQ(top_of(advised), top_of(plausible ? *declared : *actual)) << warnings_[0];
    }
  }
}

TEST_F(SampleChecks, ALaterFrameMayBeDarkButNotTooDeep) {
  show("rggb10", "gray16", reaching(1000));
  show("rggb10", "gray16", reaching(20), 200);
  EXPECT_TRUE(warnings_.empty());
  show("rggb10", "gray16", reaching(4000), 200);
  EXPECT_TRUE(warned("try --format rggb12"));
}

}  // namespace
}  // namespace fl
