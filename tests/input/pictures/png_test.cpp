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
  EXPECT_EQ(saved(png({1, 1}, 8, 0, "\0\1"s) + png({1, 1}, 8, 0, "\0\2"s)), (Samples{1, 2}));
}

TEST_F(Png, ABrokenChunkThatThePixelsDoNotNeedIsPassedOver) {
  const std::string file = png({2, 1}, 8, 2, "\0\1\2\3\4\5\6"s);
  const Samples samples{1, 2, 3, 4, 5, 6};
  for (const char* type : {"iCCP", "zTXt", "iTXt", "tEXt", "gAMA", "cHRM", "sBIT", "pHYs", "bKGD",
                           "tRNS", "sTER", "eXIf", "acTL"}) {
    const std::string malformed = png_chunk(type, "\0\0\0"s);
    const std::string wrong_checksum = malformed.substr(0, malformed.size() - 4) + "sum.";
    for (const char* before : {"IDAT", "IEND"}) {
      for (const std::string& chunk : {malformed, wrong_checksum}) {
        EXPECT_EQ(read(std::string(file).insert(file.find(before) - 4, chunk)), samples) << type;
      }
    }
  }
  EXPECT_EQ(logged("not turned upright"), 2);
  EXPECT_EQ(saved(file.substr(0, file.size() - 12)), samples);
  EXPECT_EQ(saved(file + "trailer"), samples);
}

TEST_F(Png, DamagedPicturesOfARowAreLeftOut) {
  const auto picture = [](char sample) { return png({1, 1}, 8, 0, "\0"s + sample); };
  std::string flipped = picture('x');
  flipped[flipped.find("IDAT") + 12] ^= 1;
  EXPECT_EQ(read(picture(1) + flipped + flipped + picture(4)), (Samples{1, 4}));
  EXPECT_EQ(logged("frames 1 to 2 of"), 1);
  EXPECT_EQ(saved(flipped + picture(2) + picture(3).substr(0, 45) + picture(4) + flipped),
            (Samples{2, 4}));
}

TEST_F(Png, BadFilesAreRefusedInSilence) {
  testing::internal::CaptureStderr();
  std::string file = png({2, 2}, 8, 0, "\0ab\0cd"s);
  for (size_t length = 8; length < file.find("IEND") - 4; ++length) {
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
