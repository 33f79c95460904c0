// Every implementation, the reference too, against values worked out without it.

#include <gtest/gtest.h>

#include "develop/harness.hpp"
#include "support/failures.hpp"
#include "support/needs.hpp"

namespace fl {
namespace {

using testing_support::GuardedImage;
using testing_support::Implementation;
using Bytes = std::vector<uint8_t>;

class KnownValues : public testing::TestWithParam<Implementation> {
 protected:
  void SetUp() override {
    if (GetParam().needs_gpu) NEED_GPU();
  }

  static Bytes develop(GuardedImage& source, const char* format, Colour colour = {},
                       Demosaic method = Demosaic::malvar) {
    GuardedImage target({&find_format(format), source.image().spec.size, colour});
    GetParam().develop(source, target, method);
    return target.pixels();
  }

  static GuardedImage tiled(const char* format, const std::array<int, 4>& cell) {
    GuardedImage mosaic({&find_format(format), {4, 4}});
    mosaic.fill([&](int, int x, int y) { return cell.at(y % 2 * 2 + x % 2); });
    return mosaic;
  }

  static Bytes repeated(const Bytes& part, int times) {
    Bytes all;
    for (int i = 0; i < times; ++i) all.insert(all.end(), part.begin(), part.end());
    return all;
  }
};

TEST_P(KnownValues, EveryNameOfEveryPatternKeepsRedAndBlueApart) {
  constexpr int r = 200;
  constexpr int g = 100;
  constexpr int b = 30;
  const std::vector<std::pair<std::array<int, 4>, std::vector<const char*>>> cells{
      {{r, g, g, b}, {"rggb8", "BayerRG8", "SRGGB8", "bayer_rggb8"}},
      {{g, r, b, g}, {"GRBG8", "BayerGR8", "SGRBG8", "bayer_grbg8"}},
      {{g, b, r, g}, {"gbrg8", "bayergb8", "SGBRG8", "bayer_gbrg8"}},
      {{b, g, g, r}, {"bggr8", "BayerBG8", "sbggr8", "bayer_bggr8"}}};
  for (const auto& [cell, names] : cells) {
    for (const char* name : names) {
      SCOPED_TRACE(name);
      GuardedImage mosaic = tiled(name, cell);
      EXPECT_EQ(develop(mosaic, "rgb"), repeated({r, g, b}, 16));
      EXPECT_EQ(develop(mosaic, "bgr"), repeated({b, g, r}, 16));
      EXPECT_EQ(develop(mosaic, "rgba", {}, Demosaic::bilinear), repeated({r, g, b, 255}, 16));
      EXPECT_EQ(develop(mosaic, "bgra"), repeated({b, g, r, 255}, 16));
    }
  }
}

TEST_P(KnownValues, PrimariesHaveTheStandardsValues) {
  struct Case {
    Colour colour;
    std::array<int, 4> rggb;
    std::array<int, 3> ycbcr;
  };
  constexpr Colour bt601{Matrix::bt601};
  constexpr Colour jpeg{Matrix::bt601, Range::full};
  for (const auto& [colour, rggb, ycbcr] :
       std::vector<Case>{{{}, {255, 0, 0, 0}, {63, 102, 240}},
                         {{}, {0, 255, 255, 0}, {173, 42, 26}},
                         {{}, {0, 0, 0, 255}, {32, 240, 118}},
                         {{}, {0, 0, 0, 0}, {16, 128, 128}},
                         {{}, {255, 255, 255, 255}, {235, 128, 128}},
                         {bt601, {255, 255, 255, 0}, {210, 16, 146}},
                         {bt601, {0, 0, 0, 255}, {41, 240, 110}},
                         {jpeg, {255, 0, 0, 0}, {76, 85, 255}},
                         {jpeg, {0, 0, 0, 255}, {29, 255, 107}},
                         {jpeg, {255, 255, 255, 255}, {255, 128, 128}}}) {
    GuardedImage mosaic = tiled("rggb8", rggb);
    const Bytes nv12 = develop(mosaic, "nv12", colour);
    const Bytes i420 = develop(mosaic, "i420", colour);
    EXPECT_EQ((std::array<int, 3>{nv12[0], nv12[16], nv12[17]}), ycbcr);
    EXPECT_EQ((std::array<int, 3>{i420[0], i420[16], i420[20]}), ycbcr);
  }
}

TEST_P(KnownValues, EveryGreyStaysExactlyGrey) {
  for (int grey = 0; grey < 256; ++grey) {
    GuardedImage mosaic = tiled("gbrg8", {grey, grey, grey, grey});
    EXPECT_EQ(develop(mosaic, "rgb"), Bytes(48, grey));
    const Bytes nv12 = develop(mosaic, "nv12");
    EXPECT_EQ(Bytes(nv12.begin() + 16, nv12.end()), Bytes(8, 128)) << grey;
  }
}

TEST_P(KnownValues, MalvarRespondsToOneSampleAsThePaperSays) {
  GuardedImage mosaic({&find_format("rggb8"), {12, 12}});
  mosaic.fill([](int, int x, int y) { return x == 6 && y == 6 ? 180 : 100; });
  const Bytes rgb = develop(mosaic, "rgb");
  const auto pixel = [&](size_t x, size_t y) {
    return Bytes(&rgb[3 * (12 * y + x)], &rgb[3 * (12 * y + x + 1)]);
  };
  EXPECT_EQ(pixel(6, 6), (Bytes{180, 140, 160}));
  EXPECT_EQ(pixel(7, 6), (Bytes{140, 100, 100}));
  EXPECT_EQ(pixel(7, 7), (Bytes{120, 100, 100}));
  EXPECT_EQ(pixel(6, 8), (Bytes{100, 90, 85}));
}

TEST_P(KnownValues, ChromaIsSitedOnTheEvenColumns) {
  GuardedImage picture({&find_format("rgb"), {16, 2}});
  picture.fill(
      [](int, int byte, int) { return byte == 3 * 7 + 2 || byte == 3 * 12 + 2 ? 160 : 0; });
  const Bytes i420 = develop(picture, "i420", {Matrix::bt709, Range::full});
  EXPECT_EQ(Bytes(&i420[32], &i420[40]), (Bytes{128, 128, 128, 148, 148, 128, 168, 128}));
}

TEST_P(KnownValues, RowsOf422ShareTheMeanOfTheirChromaIn420) {
  const Bytes rows{1, 10, 2, 100, 3, 20, 4, 111};
  GuardedImage yuyv({&find_format("yuyv"), {2, 2}});
  yuyv.fill([&](int, int x, int y) { return rows.at(4 * y + x); });
  EXPECT_EQ(develop(yuyv, "nv12"), (Bytes{1, 2, 3, 4, 15, 106}));
  GuardedImage uyvy({&find_format("uyvy"), {2, 2}});
  uyvy.fill([&](int, int x, int y) { return rows.at(4 * y + x); });
  EXPECT_EQ(develop(uyvy, "i420"), (Bytes{10, 100, 20, 111, 2, 3}));
}

TEST_P(KnownValues, EachRowOf422KeepsItsOwnColourInRgb) {
  const Bytes red_over_blue{81, 90, 81, 240, 41, 240, 41, 110};
  GuardedImage yuyv(with_usual_matrix({&find_format("yuyv"), {3, 2}}));
  yuyv.fill([&](int, int x, int y) { return red_over_blue.at(4 * y + x % 4); });
  const Bytes rgb = develop(yuyv, "rgb");
  for (size_t i = 0; i < rgb.size(); ++i) {
    EXPECT_NEAR(rgb[i], i % 3 == (i < 9 ? 0 : 2) ? 255 : 0, 1) << i;
  }
}

std::vector<Implementation> all_implementations() {
  std::vector<Implementation> all = testing_support::fast_implementations();
  all.push_back(testing_support::reference_implementation());
  return all;
}

INSTANTIATE_TEST_SUITE_P(Develop, KnownValues, testing::ValuesIn(all_implementations()),
                         testing::PrintToStringParamName());

TEST(DevelopJob, NamesWhatItCannotDo) {
  const auto spec = [](const char* format, int width, int height) {
    return ImageSpec{&find_format(format), {width, height}};
  };
  EXPECT_FAULT(argument, "least is 4x4", validate_develop(spec("bggr8", 3, 8), spec("rgb", 3, 8)));
  EXPECT_FAULT(argument, "into 8x6 nv12",
               validate_develop(spec("bggr8", 9, 7), spec("nv12", 9, 7)));
  EXPECT_FAULT(argument, "into bggr8", validate_develop(spec("rgb", 8, 8), spec("bggr8", 8, 8)));
}

}  // namespace
}  // namespace fl
