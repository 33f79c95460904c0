#include "input/pictures/fixture.hpp"

namespace fl {
namespace {

using Tiff = PictureTest;

#if FRAMELANE_HAS_TIFF

TEST_F(Tiff, EveryArrangementGivesTheSameSamples) {
  for (const int bits : {8, 10, 12, 14, 16}) {
    for (const bool big_endian : {false, true}) {
      for (const Page& page :
           {Page{.size = {19, 18}, .bits = bits, .segment = {19, 5}},
            Page{.size = {19, 18}, .bits = bits, .segment = {16, 16}, .tiled = true},
            Page{.size = {5, 3}, .bits = bits, .channels = 3},
            Page{.size = {5, 3}, .bits = bits, .channels = 3, .segment = {5, 2}, .planar = true}}) {
        EXPECT_EQ(read(tiff({page}, big_endian)), page.samples) << bits << " " << big_endian;
      }
    }
  }
}

TEST_F(Tiff, PackedSamplesKnowTheirWhite) {
  const std::string file = tiff({{.size = {2, 1}, .bits = 12, .samples = {0xabc, 0x123}}});
  ASSERT_NE(file.find("\xab\xc1\x23"), std::string::npos);
  EXPECT_EQ(read(file, as("rggb12")), (Samples{0xabc, 0x123}));
  EXPECT_EQ(open(file)->info().look.white, 4095);
}

TEST_F(Tiff, MinIsWhiteIsTurnedRound) {
  const Page page{.size = {2, 1}, .bits = 10, .samples = {0, 1000}, .fields = {{262, {word, {0}}}}};
  EXPECT_EQ(read(tiff({page})), (Samples{1023, 23}));
}

TEST_F(Tiff, PagesAreFramesAndPreviewsAreNot) {
  const Page preview{.size = {3, 3}, .fields = {{254, {dword, {1}}}}};
  const auto page = [](int value) { return Page{.size = {1, 1}, .samples = {value}}; };
  const std::string file = tiff({preview, page(7), page(8), preview, page(9)});
  EXPECT_EQ(open(file)->info().frames, 3);
  EXPECT_EQ(saved(file), (Samples{7, 8, 9}));
  EXPECT_FAULT(input, "picture 2 of", read(tiff({page(7), {.size = {2, 1}}})));
  EXPECT_FAULT(input, "only a preview", open(tiff({preview})));
}

TEST_F(Tiff, ThumbnailsThatAreNotMarkedAreLeftOutToo) {
  const auto page = [](int side, int value) {
    return Page{.size = {side, side}, .samples = Samples(side * side, value)};
  };
  const Samples both{7, 7, 7, 7, 8, 8, 8, 8};
  EXPECT_EQ(read(tiff({page(2, 7), page(1, 0), page(2, 8), page(1, 0)})), both);
  EXPECT_EQ(logged("2 pages of half the size"), 1);
  const std::string led = tiff({page(1, 0), page(2, 7), page(2, 8)});
  EXPECT_EQ(read(led), both);
  EXPECT_EQ(read(led, {.frames = 1}), Samples(4, 7));
  // Several small pages are frames in their own right.
  EXPECT_FAULT(input, "is 1x1", read(tiff({page(2, 7), page(1, 0), page(1, 0)})));
}

TEST_F(Tiff, EachOrientationIsTurnedUprightWithItsMosaic) {
  const std::vector<std::pair<const char*, Samples>> upright{
      {"3x2 grbg8", {1, 2, 3, 4, 5, 6}}, {"3x2 grbg8", {3, 2, 1, 6, 5, 4}},
      {"3x2 bggr8", {6, 5, 4, 3, 2, 1}}, {"3x2 bggr8", {4, 5, 6, 1, 2, 3}},
      {"2x3 gbrg8", {1, 4, 2, 5, 3, 6}}, {"2x3 bggr8", {4, 1, 5, 2, 6, 3}},
      {"2x3 bggr8", {6, 3, 5, 2, 4, 1}}, {"2x3 gbrg8", {3, 6, 2, 5, 1, 4}}};
  for (int tag = 1; tag <= 8; ++tag) {
    const std::string file = tiff({{.size = {3, 2},
                                    .bits = 8,
                                    .samples = upright[0].second,
                                    .fields = {{274, {word, {tag}}}}}});
    EXPECT_EQ(spec_of(file, as("grbg8")), upright[tag - 1].first) << tag;
    EXPECT_EQ(read(file), upright[tag - 1].second) << tag;
  }
}

TEST_F(Tiff, DamagedPagesAreLeftOutAndNamed) {
  const auto page = [](int value, const Fields& fields = {}) {
    return Page{.size = {1, 1}, .samples = {value}, .fields = fields};
  };
  const Fields beyond_the_end{{273, {dword, {9999}}}};
  const Fields not_deflated{{259, {word, {8}}}};
  const Fields senseless{{277, {word, {0}}}};
  const std::string file =
      tiff({page(1, not_deflated), page(2), page(3, beyond_the_end), page(4), page(5, senseless),
            page(6), page(7, not_deflated), page(8), page(9, beyond_the_end)});
  EXPECT_EQ(read(file), (Samples{2, 4, 6, 8}));
  for (const char* number : {"0", "2", "4", "6"}) EXPECT_EQ(logged("frame "s + number + " of"), 1);
  EXPECT_EQ(logged("after the first 8 frames of"), 1);
  EXPECT_EQ(sought("input"), (Samples{2, 4, 6, 8}));
  EXPECT_EQ(open(file)->length(), 8);
  EXPECT_FAULT(input, "at offset 9999", open(file)->read_at(2, {}));
}

TEST_F(Tiff, APaletteOfAnyDepthGivesItsColours) {
  const auto indexed = [](std::vector<int64_t> map) {
    return tiff({{.size = {3, 1},
                  .bits = 1,
                  .samples = {1, 0, 1},
                  .fields = {{262, {word, {3}}}, {320, {word, std::move(map)}}}}});
  };
  EXPECT_EQ(read(indexed({0x101, 0x202, 0x303, 0x404, 0x505, 0xffff})),
            (Samples{2, 4, 255, 1, 3, 5, 2, 4, 255}));
  EXPECT_EQ(read(indexed({7, 9, 7, 9, 7, 9})), (Samples{9, 7, 9}));
}

TEST_F(Tiff, SignedSamplesMayBeTakenAsWordsIfNoneIsNegative) {
  const auto with = [](int sample) {
    return tiff({{.size = {2, 1}, .samples = {1000, sample}, .fields = {{339, {word, {2}}}}}});
  };
  EXPECT_EQ(spec_of(with(-1)), "2x1 gray_f32");
  EXPECT_EQ(read(with(7), as("rggb12")), (Samples{1000, 7}));
  EXPECT_FAULT(argument, "negative", read(with(-1), as("gray16")));
}

TEST_F(Tiff, BadFilesAreRefusedInSilence) {
  const auto with = [](const Fields& fields) {
    return tiff({{.size = {8, 8}, .segment = {8, 4}, .fields = fields}});
  };
  const Field huge{dword, {30000}};
  testing::internal::CaptureStderr();
  EXPECT_FAULT(input, "cut short", open(with({}).substr(0, 100)));
  EXPECT_FAULT(input, "cannot hold", open(with({{256, huge}})));
  EXPECT_FAULT(input, "cannot hold",
               open(with({{256, huge}, {257, huge}, {278, huge}, {259, {word, {5}}}})));
  EXPECT_FAULT(input, "size of 100000x8", open(with({{256, {dword, {100000}}}})));
  EXPECT_FAULT(input, "at offset 9999", open(with({{273, {dword, {8, 9999}}}})));
  EXPECT_FAULT(input, "has 63 of its 64", read(with({{279, {dword, {64, 63}}}})));
  EXPECT_FAULT(input, "damaged", read(with({{259, {word, {8}}}})));
  EXPECT_FAULT(input, "compression 999", open(with({{259, {word, {999}}}})));
  EXPECT_FAULT(input, "complex", open(with({{339, {word, {5}}}})));
  EXPECT_FAULT(input, "neither grey nor RGB", open(with({{262, {word, {5}}}})));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Tiff, HeaderlessSamplesMaySpellTheSignature) {
  EXPECT_EQ(read("II*\0abcd"s, {&find_format("gray16"), Size{2, 2}}),
            (Samples{0x4949, 42, 0x6261, 0x6463}));
}

#else

TEST_F(Tiff, ABuildWithoutItNamesThePart) {
  EXPECT_FAULT(unavailable, "FRAMELANE_TIFF", open(tiff({{.size = {2, 2}}})));
}

#endif

}  // namespace
}  // namespace fl
