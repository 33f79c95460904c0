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
  put("%s%n 5% 1 %d", 1);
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
  EXPECT_FAULT(input, "/2' is not a whole", samples_of(open_named("{frame}", options)));
  options.frames = 3;
  EXPECT_EQ(samples_of(open_named("{frame}", options)).size(), 6U);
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
  scratch_.write("1", "P5 1 1 255 cP5 1 1 255 ");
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
