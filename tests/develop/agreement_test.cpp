// Every fast implementation against the reference.

#include <gtest/gtest.h>

#include <random>

#include "develop/harness.hpp"
#include "support/needs.hpp"

namespace fl {
namespace {

using testing_support::GuardedImage;
using testing_support::Implementation;

constexpr std::array patterns{"rggb8", "grbg8", "gbrg8", "bggr8"};
constexpr std::array pictures{"gray8", "rgb",  "bgr",  "rgba", "bgra",
                              "nv12",  "i420", "yuyv", "uyvy"};
constexpr std::array targets{"nv12", "i420", "rgb", "bgr", "rgba", "bgra"};

enum class Content { noise, extremes, bright };

class Agreement : public testing::TestWithParam<Implementation> {
 protected:
  void SetUp() override {
    if (GetParam().needs_gpu) NEED_GPU();
  }

  int pick(int count) { return static_cast<int>(random_() % count); }

  template <size_t N>
  const char* pick(const std::array<const char*, N>& names) {
    return names.at(pick(N));
  }

  /// What the caller leaves open (colour, padding, alignment) is drawn at random.
  void compare(const char* from, const char* to, Size size, Demosaic method, Content content) {
    const auto colour = [&] { return Colour{Matrix{pick(2)}, Range{pick(2)}}; };
    ImageSpec source_spec{&find_format(from), size, colour()};
    ImageSpec target_spec{&find_format(to), size, colour()};
    source_spec.colour.siting = Siting{pick(3)};
    if (target_spec.format->family == Family::yuv420) target_spec.size = size.even();

    const bool aligned = content != Content::bright && pick(4) > 0;
    const auto arrange = [&](const ImageSpec& spec) {
      return aligned ? GuardedImage(spec, -pick(2)) : GuardedImage(spec, pick(9), pick(9));
    };
    GuardedImage source = arrange(source_spec);
    GuardedImage result = arrange(target_spec);
    GuardedImage expected(target_spec);
    source.fill([&](int, int, int) {
      return content == Content::noise      ? pick(256)
             : content == Content::extremes ? 255 * pick(2)
                                            : 255 - pick(40);
    });
    testing_support::reference_implementation().develop(source, expected, method);
    GetParam().develop(source, result, method);

    SCOPED_TRACE(describe(source_spec) + " to " + to + ", method " +
                 std::to_string(static_cast<int>(method)) + ", pitches " +
                 std::to_string(source.image().planes[0].pitch) + " and " +
                 std::to_string(result.image().planes[0].pitch));
    ASSERT_TRUE(result.guards_intact());
    const int tolerance = is_repack(source_spec, target_spec) ? 0 : 1;
    const std::vector<uint8_t> got = result.pixels();
    const std::vector<uint8_t> wanted = expected.pixels();
    for (size_t i = 0; i < got.size(); ++i) {
      const int error = got[i] - wanted[i];
      if (std::abs(error) > tolerance) FAIL() << "byte " << i << " is off by " << error;
      bias_ += error;
    }
    samples_ += std::ssize(got);
  }

  /// Errors within an LSB must also not lean one way.
  void TearDown() override { EXPECT_LE(std::abs(bias_), samples_ / 16); }

 private:
  std::mt19937 random_{20640};
  int64_t bias_ = 0;
  int64_t samples_ = 0;
};

TEST_P(Agreement, EveryPatternMethodAndTarget) {
  for (const char* pattern : patterns) {
    for (const char* target : targets) {
      for (const Demosaic method : {Demosaic::bilinear, Demosaic::malvar}) {
        for (const Content content : {Content::noise, Content::extremes, Content::bright}) {
          for (const int width : {80, 81 + pick(7)}) {
            ASSERT_NO_FATAL_FAILURE(
                compare(pattern, target, {width, 10 + pick(4)}, method, content));
          }
        }
      }
    }
  }
}

TEST_P(Agreement, EverySmallSize) {
  for (int width = 4; width <= 70; ++width) {
    for (int height = 4; height <= 9; ++height) {
      ASSERT_NO_FATAL_FAILURE(compare(pick(patterns), pick(targets), {width, height},
                                      Demosaic{pick(2)}, Content::noise));
    }
  }
}

TEST_P(Agreement, WidthsAroundStripsAndWarps) {
  for (const int width : {247, 248, 249, 256, 511, 512, 513, 514, 992, 1025, 2064}) {
    for (const char* target : {"nv12", "i420", "bgr", "rgba"}) {
      ASSERT_NO_FATAL_FAILURE(
          compare(pick(patterns), target, {width, 7}, Demosaic::malvar, Content::noise));
      ASSERT_NO_FATAL_FAILURE(compare(pick(pictures), target, {width, 5}, {}, Content::noise));
    }
  }
}

TEST_P(Agreement, EveryPictureFormatToEveryTarget) {
  for (const char* picture : pictures) {
    for (const char* target : targets) {
      for (int round = 0; round < 24; ++round) {
        ASSERT_NO_FATAL_FAILURE(
            compare(picture, target, {round % 2 == 0 ? 2 + pick(70) : 8 + 8 * pick(9), 2 + pick(8)},
                    {}, Content{pick(3)}));
      }
    }
  }
}

TEST_P(Agreement, TheLargestSides) {
  compare("bggr8", "nv12", {max_picture_side, 4}, Demosaic::malvar, Content::noise);
  compare("grbg8", "rgb", {4, max_picture_side}, Demosaic::malvar, Content::noise);
}

INSTANTIATE_TEST_SUITE_P(Develop, Agreement,
                         testing::ValuesIn(testing_support::fast_implementations()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace fl
