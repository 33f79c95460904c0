#include "input/pictures/fixture.hpp"

#if FRAMELANE_HAS_FFMPEG

namespace fl {
namespace {

using Png = PictureTest;

TEST_F(Png, GreyIsAMosaicOfTheGivenDepth) {
  const std::string file = png({2, 2}, 16, 0, "\0\x03\xff\0\1\0\1\0\2\3"s);
  EXPECT_EQ(spec_of(file, as("grbg10")), "2x2 grbg10");
  EXPECT_EQ(read(file, as("grbg10")), (Samples{1023, 1, 256, 515}));
  EXPECT_EQ(read(png({2, 1}, 8, 4, "\0\1\2\3\4"s), as("bggr8")), (Samples{1, 3}));
}

TEST_F(Png, ColourKeepsItsDepth) {
  EXPECT_EQ(spec_of(png({1, 1}, 8, 2, "\0abc"s)), "1x1 rgb");
  EXPECT_EQ(read(png({1, 1}, 8, 6, "\0\1\2\3\4"s)), (Samples{1, 2, 3, 4}));
  EXPECT_EQ(read(png({1, 1}, 16, 6, "\0\1\2\3\4\5\6\7\7"s)), (Samples{0x102, 0x304, 0x506}));
}

TEST_F(Png, APaletteGivesColourOrGrey) {
  EXPECT_EQ(read(png({2, 1}, 8, 3, "\0\1\0"s, "\1\2\3\4\5\6")), (Samples{4, 5, 6, 1, 2, 3}));
  EXPECT_EQ(read(png({2, 1}, 8, 3, "\0\1\0"s, "\7\7\7\5\5\5")), (Samples{5, 7}));
}

TEST_F(Png, PicturesThatFollowOneAnotherAreFrames) {
  EXPECT_EQ(read(png({1, 1}, 8, 0, "\0\1"s) + png({1, 1}, 8, 0, "\0\2"s)), (Samples{1, 2}));
}

TEST_F(Png, BadFilesAreRefusedInSilence) {
  testing::internal::CaptureStderr();
  std::string file = png({2, 2}, 8, 0, "\0ab\0cd"s);
  for (size_t length = 8; length < file.size(); ++length) {
    EXPECT_FAULT(input, length < 26 ? "no header" : "cut short", open(file.substr(0, length)));
  }
  EXPECT_FAULT(input, "damaged", open(file.replace(file.find("ab"), 1, "x")));
  EXPECT_FAULT(input, "damaged", open(png({1, 101}, 8, 0, std::string(200, '\0'))));
  EXPECT_FAULT(input, "cannot hold", open(png({30000, 30000}, 16, 0, "\0ab"s)));
  EXPECT_FAULT(input, "size of 4294967295x1", open(png({-1, 1}, 8, 0, "\0a"s)));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace fl

#endif
