#include "input/pictures/fixture.hpp"

namespace fl {
namespace {

using Pnm = PictureTest;

TEST_F(Pnm, HeadersMayBeSpacedAndCommentedInAnyWay) {
  for (const std::string header : {"P5 2 1 255 ", "P5\n2\n1\n255\n",
                                   "P5#a\n 2#b\r\t01 #c 9\n255#d\n", "P5\r\n2 1\r\n255\r\n"}) {
    EXPECT_EQ(read(header + "\n#"), (Samples{10, 35})) << header;
  }
}

TEST_F(Pnm, PlainAndColourPicturesAreRead) {
  EXPECT_EQ(read("P2 2 2 1023\n0 1023 # note\n256\t7\n\n"), (Samples{0, 1023, 256, 7}));
  EXPECT_EQ(read("P3 1 1 255 1 2 3"), (Samples{1, 2, 3}));
  EXPECT_EQ(spec_of("P6 1 1 255 abc"), "1x1 rgb");
  EXPECT_EQ(read("P6 1 1 65535 \1\2\3\4\5\6"), (Samples{0x102, 0x304, 0x506}));
}

TEST_F(Pnm, TheFormatGivesPatternAndDepthAndTheFileGivesTheByteOrder) {
  const std::string file = "P5 2 1 65535\n\x03\xc1\x01\x7f";
  EXPECT_EQ(spec_of(file, as("grbg10")), "2x1 grbg10be");
  EXPECT_EQ(read(file, as("SGRBG10P")), (Samples{0x3c1, 0x17f}));
  EXPECT_EQ(read(file, as("grbg10", 6)), (Samples{15, 5}));
  EXPECT_EQ(logged("if it is a mosaic"), 0);
  EXPECT_EQ(spec_of(file), "2x1 gray16be");
  EXPECT_EQ(logged("if it is a mosaic"), 1);
}

TEST_F(Pnm, ALargestValueBelowTheDepthIsTheWhiteLevel) {
  EXPECT_EQ(open("P5 1 1 4000 ab", as("rggb12"))->info().look.white, 4000);
  EXPECT_EQ(open("P5 1 1 4000 ab", as("rggb10"))->info().look.white, 0);
  EXPECT_EQ(open("P5 1 1 64000 ab", as("rggb10", 6))->info().look.white, 1000);
  EXPECT_EQ(open("P5 1 1 100 a")->info().look.white, 100);
}

TEST_F(Pnm, OptionsThatContradictTheFileAreRefused) {
  EXPECT_FAULT(argument, R"(format = "grbg12")", open("P5 1 1 4095 ab", as("grbg8")));
  EXPECT_FAULT(argument, R"(format = "grbg8")", open("P5 1 1 255 a", as("grbg10")));
  EXPECT_FAULT(argument, "cannot be nv12", open("P5 1 1 255 a", as("nv12")));
  EXPECT_FAULT(argument, "as a grey picture", open("P6 1 1 255 abc", as("rggb8")));
  EXPECT_FAULT(argument, "holds a 1x1", open("P5 1 1 255 a", {.size = Size{2, 2}}));
  EXPECT_FAULT(argument, "leave out", open("P5 1 1 255 a", {.stride = 1}));
  EXPECT_FAULT(argument, "leave out", open("P5 1 1 255 a", {.offset = 11}));
}

TEST_F(Pnm, PicturesThatFollowOneAnotherAreFrames) {
  const std::string two = "P5 2 1 255 abP5\n#\n2 1 255 cd";
  EXPECT_EQ(open(two + "\n")->info().frames, 2);
  EXPECT_EQ(saved(two + "\n"), (Samples{'a', 'b', 'c', 'd'}));
  EXPECT_EQ(read(two + "P5 2 1 255 e", {.frames = 2}).size(), 4U);
  EXPECT_FAULT(input, "is 1x2 8-bit grey, but the first is 2x1", read(two + "P5 1 2 255 ef"));
}

TEST_F(Pnm, PlainPicturesFollowOneAnotherToo) {
  const std::string three = "P2 2 1 9 1 2\n\nP2 2 1 9 3 4 # end\nP5 2 1 9 \5\6";
  EXPECT_EQ(open(three)->info().frames, 3);
  EXPECT_EQ(saved(three), (Samples{1, 2, 3, 4, 5, 6}));
}

TEST_F(Pnm, ACutFileGivesItsWholePictures) {
  const std::string file = "P5 2 1 255 abP5 2 1 255 cdP5 2 1 255 e";
  EXPECT_EQ(open(file)->info().frames, 2);
  EXPECT_EQ(logged("after the first 2 frames of"), 1);
  EXPECT_EQ(saved(file), (Samples{'a', 'b', 'c', 'd'}));
}

TEST_F(Pnm, PicturesAfterDamageAreFound) {
  EXPECT_EQ(saved("P5 2 1 255 abP5 x 1 255 cdP5 2 1 255 ef"), (Samples{'a', 'b', 'e', 'f'}));
  EXPECT_EQ(logged("frame 1 of"), 1);
  // The first seems whole, with the start of the next for its last sample.
  EXPECT_EQ(saved("P5 2 1 255 aP5 2 1 255 cd"), (Samples{'c', 'd'}));
  EXPECT_EQ(saved("P2 1 1 9 1 P2 1 1 9 x P2 1 1 9 3"), (Samples{1, 3}));
}

TEST_F(Pnm, BadFilesNameTheirFault) {
  EXPECT_FAULT(input, "nothing where its height", open("P5 2"));
  EXPECT_FAULT(input, "\"-2\" where its width", open("P5 -2 2 255 abcd"));
  EXPECT_FAULT(input, "size of 0x2", open("P5 0 2 255 "));
  EXPECT_FAULT(input, "size of 4294967298x1", open("P5 4294967298 1 255 ab"));
  EXPECT_FAULT(input, "largest value of 0", open("P5 1 1 0 a"));
  EXPECT_FAULT(input, "largest value of 65536", open("P5 1 1 65536 ab"));
  EXPECT_FAULT(input, "needs 2147483648 bytes, and 2", open("P5 32768 32768 65535 ab"));
  EXPECT_FAULT(input, "is \"256\"", read("P2 2 1 255 1 256"));
  EXPECT_FAULT(input, "1 of its 2", read("P2 2 1 255 100   "));
  EXPECT_FAULT(input, "goes on", read("P2 1 1 255 1 2"));
}

TEST_F(Pnm, HeaderlessSamplesMaySpellASignature) {
  const SourceOptions options{&find_format("gray8"), Size{4, 1}};
  EXPECT_EQ(read("P5 x", options), (Samples{'P', '5', ' ', 'x'}));
  EXPECT_EQ(logged("read as headerless"), 1);
  EXPECT_FAULT(input, "cut short", open("P5 4 1 255 a", options));
}

}  // namespace
}  // namespace fl
