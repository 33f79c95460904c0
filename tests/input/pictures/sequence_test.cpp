#include "input/pictures/fixture.hpp"

namespace fl {
namespace {

class Sequence : public PictureTest {
 protected:
  void put(const std::string& name, char sample) const {
    scratch_.write(name, "P5 1 1 255 "s + sample);
  }
};

TEST_F(Sequence, MembersComeInTheOrderOfTheirNumbers) {
  put("a10.pgm", 3);
  put("a9.pgm", 2);
  put("a00008.pgm", 1);
  for (const char* other : {"a.pgm", "a-1.pgm", "a1x.pgm", "ba1.pgm", "a1.pgm~"}) put(other, 0);
  for (const char* name : {"a{frame}.pgm", "a%d.pgm", "a%04d.pgm"}) {
    EXPECT_EQ(samples_of(open_named(name)), (Samples{1, 2, 3})) << name;
  }
  EXPECT_EQ(logged("is read as grey"), 3);
  EXPECT_EQ(logged("lacks"), 0);
  put("a14.pgm", 4);
  EXPECT_EQ(samples_of(open_named("a%d.pgm")), (Samples{1, 2, 3, 4}));
  EXPECT_EQ(logged("lacks 3 of the numbers from 8 to 14, first 11"), 1);
}

TEST_F(Sequence, TheRestOfANameStaysText) {
  put("%s%n 5% 1 2", 1);
  EXPECT_EQ(samples_of(open_named("%s%n 5%% %d %d")), Samples{1});
  put("%s%n 5%% %d %d", 2);
  EXPECT_EQ(samples_of(open_named("%s%n 5%% %d %d")), Samples{2});
}

TEST_F(Sequence, HeaderlessMembersHoldAnyNumberOfFrames) {
  scratch_.write("0", "\1\2\3\4");
  scratch_.write("1", "\5\6");
  SourceOptions options{&find_format("gray8"), Size{2, 1}};
  EXPECT_EQ(samples_of(open_named("{frame}", options)), (Samples{1, 2, 3, 4, 5, 6}));
  scratch_.write("2", "\7");
  EXPECT_EQ(samples_of(open_named("{frame}", options)).size(), 6U);
  EXPECT_EQ(logged("frame 3 of"), 1);
  options.frames = 3;
  EXPECT_EQ(samples_of(open_named("{frame}", options)).size(), 6U);
}

TEST_F(Sequence, AFolderGivesItsPicturesInNaturalOrder) {
  put("Cam_9_10.pgm", 2);
  put("cam_9_9.PGM", 1);
  put("cam_10_1.pgm", 3);
  for (const char* stray : {".cam_1_1.pgm", "._cam_9_9.pgm", "cam.frames.csv", "notes", "Thumbs.db",
                            "cam_1_1.pgm.partial"}) {
    put(stray, 0);
  }
  std::filesystem::create_directory(scratch_.path("old_1.pgm"));
  for (const char* name : {"", ".", "*", "?am*"})
    EXPECT_EQ(saved_of(name), (Samples{1, 2, 3})) << name;
  EXPECT_EQ(logged("left out"), 0);

  put("background.pgm", 0);
  put("preview_1.jpg", 0);
  EXPECT_EQ(samples_of(open_named("")), (Samples{1, 2, 3}));
  EXPECT_EQ(logged("background.pgm' is left out"), 1);
  EXPECT_EQ(logged("preview_1.jpg' is left out"), 1);
}

TEST_F(Sequence, AFolderMustSayWhichPicturesAreMeant) {
  put("notes.txt", 0);
  EXPECT_FAULT(input, "no pictures", open_named(""));
  put("a.pgm", 1);
  put("a.png", 0);
  EXPECT_FAULT(input, "as many", open_named(""));
  put("a (2).pgm", 2);
  put("a (10).pgm", 3);
  EXPECT_EQ(samples_of(open_named("")), (Samples{1, 2, 3}));
}

TEST_F(Sequence, WildcardsAndNumbersGoTogether) {
  put("a_2359_1.pgm", 1);
  put("a_0001_2.pgm", 2);
  put("b_0002_10.pgm", 3);
  EXPECT_EQ(saved_of("*_{frame}.pgm"), (Samples{1, 2, 3}));
  EXPECT_EQ(saved_of("*{frame}.pgm"), (Samples{1, 2, 3}));
  EXPECT_EQ(saved_of("a_{frame}_{frame}.pgm"), (Samples{2, 1}));
  EXPECT_EQ(saved_of("a_%04d_%d.pgm"), (Samples{2, 1}));
  EXPECT_EQ(saved_of("[b-z]_????_*.pgm"), Samples{3});
  EXPECT_EQ(saved_of("[!b]*1.pgm"), Samples{1});
  put("c[1]_5.pgm", 5);
  EXPECT_EQ(saved_of("c[1]_{frame}.pgm"), Samples{5});
  put(std::string(200, 'z'), 0);
  EXPECT_FAULT(input, "no file matches", open_named("*z*z*z*z*z*z*z*z*z*z*z*z*z*z*z*y"));
}

TEST_F(Sequence, FoldersMayHaveWildcardsToo) {
  for (const char* run : {"run10", "run9"}) {
    std::filesystem::create_directories(scratch_.path(run) + "/cam");
    put(run + "/cam/a.pgm"s, run[3]);
  }
  EXPECT_EQ(saved_of("run*/cam/a.pgm"), (Samples{'9', '1'}));
}

TEST_F(Sequence, DamagedFilesAreLeftOutAndNamed) {
  scratch_.write("0.pgm", "");
  put("1.pgm", 1);
  scratch_.write("2.pgm", "P5 1 1 255 ");
  scratch_.write("3.pgm", "\0\0\0\0"s);
  scratch_.write("4.pgm", "P5 1 1 255 \4P5 1 1 255 \5P5 1");
  scratch_.write("5.pgm", "P2 1 1 255 x");
  put("6.pgm", 6);
  EXPECT_EQ(samples_of(open_named("*.pgm")), (Samples{1, 4, 5, 6}));
  for (const char* words : {"0.pgm' is empty", "frame 0 of", "2.pgm' is cut short",
                            "frames 2 to 3 of", "after the first 2 frames of", "frame 6 of"}) {
    EXPECT_EQ(logged(words), 1) << words;
  }
  EXPECT_EQ(sought("*.pgm"), (Samples{1, 4, 5, 6}));
  EXPECT_FAULT(input, "cut short", open_named("[23].pgm"));
}

TEST_F(Sequence, ErrorsNameTheFile) {
  EXPECT_FAULT(input, "no file matches", open_named("a%d"));
  EXPECT_FAULT(input, "cannot list", open_named("nowhere/a%d"));
  put("a1", 1);
  scratch_.write("a2", "P5 2 1 255 ab");
  EXPECT_FAULT(input, "a2' holds 2x1 gray8", samples_of(open_named("a%d")));
  put("a01", 1);
  EXPECT_FAULT(input, "both number 1", open_named("a%d"));
}

TEST_F(Sequence, AdviceCountsTheFramesOfEarlierFiles) {
  scratch_.write("0", "P5 1 1 255 aP5 1 1 255 b");
  scratch_.write("1", "P5 1 1 255 cP5 2 1 255 de");
  EXPECT_FAULT(input, "frames = 3 ", samples_of(open_named("{frame}")));
  EXPECT_EQ(samples_of(open_named("{frame}", {.frames = 3})), (Samples{'a', 'b', 'c'}));
}

TEST_F(Sequence, Y4mFilesMustAgreeInTheirColours) {
  scratch_.write("0", "YUV4MPEG2 W2 H2 XMATRIX=BT709\nFRAME\nabcdef");
  scratch_.write("1", "YUV4MPEG2 W2 H2 XMATRIX=BT601\nFRAME\nabcdef");
  EXPECT_FAULT(input, "another matrix", samples_of(open_named("{frame}")));
}

using Headerless = PictureTest;

TEST_F(Headerless, TheShiftApplies) {
  EXPECT_EQ(read("\x7f\x80", {.format = &find_format("gray10"), .size = Size{1, 1}, .shift = 6}),
            Samples{0x201});
}

TEST_F(Headerless, GenicamRowsRunOnUnlessAStrideIsGiven) {
  SourceOptions options{&find_format("Mono12p"), Size{1, 2}};
  EXPECT_EQ(read("\x21\x43\x65", options), (Samples{0x321, 0x654}));
  options.stride = 2;
  EXPECT_EQ(read("\x21\x43\x65\x87", options), (Samples{0x321, 0x765}));
  EXPECT_FAULT(input, "framelane probe '", open("abc", options));
}

}  // namespace
}  // namespace fl
