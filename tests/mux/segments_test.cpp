#include <gtest/gtest.h>

#include "mux/clip.hpp"
#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

using namespace testing_support;
using Names = std::set<std::string>;

class Segments : public testing::Test {
 protected:
  std::unique_ptr<Sink> open(const std::string& name) const {
    return open_file(scratch.path(name), options);
  }

  const Clip& clip = Clip::of();
  Scratch scratch;
  FileOptions options{.live = true, .segment_ns = 700 * millisecond};
};

TEST_F(Segments, StartAtTheFirstKeyFrameFromEachMultiple) {
  for (const bool live : {true, false}) {
    options = {.overwrite = true, .live = live, .segment_ns = 700 * millisecond};
    const auto sink = open("a.mp4");
    clip.write(*sink, 0, 260);
    sink->close(Outcome::complete);
    std::vector<size_t> lengths;
    for (const std::string& name : scratch.names()) {
      EXPECT_EQ(name, fmt::format("a-00000{}.mp4", lengths.size()));
      const Played played = play(scratch.path(name));
      EXPECT_EQ(played.times.at(0), 0);
      lengths.push_back(played.times.size());
    }
    EXPECT_EQ(lengths, (std::vector<size_t>{100, 50, 100, 10}));
  }
}

TEST_F(Segments, ALongGapSkipsNoNumber) {
  const auto sink = open("{segment}_b.mkv");
  clip.write(*sink, 0, 10);
  clip.write(*sink, 1000, 1010);
  sink->idle();
  EXPECT_EQ(scratch.names(), (Names{"000000_b.mkv", "000001_b.mkv"}));
  EXPECT_EQ(play(scratch.path("000001_b.mkv")).times.size(), 10U);
}

TEST_F(Segments, AnOldOneIsFoundAtOpen) {
  for (const char* other : {"a.mp4", "a-12.mp4", "a-000012.mkv", "b-000012.mp4", "a-00001x.mp4"}) {
    scratch.write(other, "old");
  }
  open("a.mp4");
  scratch.write("a-000012.mp4", "old");
  EXPECT_FAULT(argument, "a-000012.mp4' exists", open("a.mp4"));
}

TEST_F(Segments, OneThatAppearsMeanwhileIsKept) {
  const auto sink = open("a.mp4");
  scratch.write("a-000001.mp4", "theirs");
  EXPECT_FAULT(io, "a-000001.mp4' exists", clip.write(*sink, 0, 101));
  sink->close(Outcome::damaged);
  EXPECT_EQ(scratch.read("a-000001.mp4"), "theirs");
  EXPECT_EQ(play(scratch.path("a-000000.mp4")).times.size(), 100U);
}

TEST_F(Segments, FollowTheirFolderAsPicturesDo) {
  for (const std::string name : {"a.mp4", "a-{frame}.png"}) {
    std::filesystem::create_directory(scratch.path("here"));
    const auto sink = open("here/" + name);
    clip.write(*sink, 0, 10);
    std::filesystem::rename(scratch.path("here"), scratch.path(name + ".moved"));
    clip.write(*sink, 10, 110);
    sink->close(Outcome::complete);
    options.segment_ns = 0;
  }
  EXPECT_EQ(play(scratch.path("a.mp4.moved/a-000001.mp4")).times.size(), 10U);
  EXPECT_NE(scratch.read("a-{frame}.png.moved/a-000109.png"), "");
}

TEST_F(Segments, NeedVideoFiles) {
  EXPECT_FAULT(argument, "is a stream", open_file("-", options));
  EXPECT_FAULT(argument, "single pictures", open("a.png"));
  EXPECT_FAULT(argument, "numbers a folder", open("{segment}/a.mp4"));
  EXPECT_FAULT(argument, "cannot create", open("absent/a.mp4"));
}

}  // namespace
}  // namespace fl
