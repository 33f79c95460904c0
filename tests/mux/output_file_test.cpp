#include "mux/output_file.hpp"

#include <gtest/gtest.h>

#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

using Names = std::set<std::string>;

class Output : public testing::Test {
 protected:
  void write(Outcome outcome, bool overwrite = true) const {
    OutputFile file(scratch.path("out.y4m"), {.overwrite = overwrite});
    file.write(bytes_of("new"));
    file.close(outcome);
  }

  testing_support::Scratch scratch;
};

TEST_F(Output, OnlyACompleteFileReplacesAnOldOne) {
  scratch.write("out.y4m", "old");
  EXPECT_FAULT(argument, "overwrite = true", write(Outcome::complete, false));
  write(Outcome::cut_short);
  write(Outcome::cut_short);
  OutputFile(scratch.path("out.y4m"), {.overwrite = true}).write(bytes_of("never closed"));
  EXPECT_EQ(scratch.read("out.y4m"), "old");
  EXPECT_EQ(scratch.names(), (Names{"out.y4m", "out.partial.y4m", "out.partial2.y4m"}));
  write(Outcome::complete);
  EXPECT_EQ(scratch.read("out.y4m"), "new");
}

TEST_F(Output, AShortFileTakesAFreeName) {
  write(Outcome::cut_short);
  EXPECT_EQ(scratch.names(), Names{"out.y4m"});
}

TEST_F(Output, AFileThatAppearsMeanwhileIsKept) {
  OutputFile file(scratch.path("out.y4m"), {});
  file.write(bytes_of("ours"));
  scratch.write("out.y4m", "theirs");
  EXPECT_FAULT(io, "out.partial.y4m", file.close(Outcome::complete));
  EXPECT_EQ(scratch.read("out.y4m"), "theirs");
  EXPECT_EQ(scratch.read("out.partial.y4m"), "ours");
}

TEST_F(Output, OneInProgressCannotBeReplaced) {
  for (const bool live : {false, true}) {
    OutputFile file(scratch.path("out.y4m"), {.overwrite = true, .live = live});
    file.write(bytes_of("first"));
    EXPECT_FAULT(argument, "is being recorded", write(Outcome::complete));
    file.close(Outcome::complete);
    EXPECT_EQ(scratch.read("out.y4m"), "first");
    write(Outcome::complete);
    EXPECT_EQ(scratch.read("out.y4m"), "new");
  }
}

TEST_F(Output, OneThatWasRemovedIsAFailure) {
  for (const bool live : {false, true}) {
    OutputFile file(scratch.path("out.y4m"), {.live = live});
    file.write(bytes_of("lost"));
    std::filesystem::remove(scratch.path(*scratch.names().begin()));
    EXPECT_FAULT(io, "was removed", file.close(Outcome::complete));
  }
}

TEST_F(Output, OneThatWasMovedIsNoFailure) {
  OutputFile file(scratch.path("out.y4m"), {.live = true});
  file.write(bytes_of("before"));
  std::filesystem::rename(scratch.path("out.y4m"), scratch.path("moved.y4m"));
  file.write(bytes_of(" and after"));
  file.close(Outcome::complete);
  EXPECT_EQ(scratch.read("moved.y4m"), "before and after");
}

TEST_F(Output, OneWhoseFolderWasMovedIsNoFailure) {
  for (const bool live : {false, true}) {
    std::filesystem::create_directory(scratch.path("here"));
    OutputFile file(scratch.path("here/out.y4m"), {.live = live});
    file.write(bytes_of("kept"));
    std::filesystem::rename(scratch.path("here"), scratch.path(live ? "live" : "other"));
    file.close(Outcome::complete);
    EXPECT_EQ(scratch.read(live ? "live/out.y4m" : "other/out.partial.y4m"), "kept");
  }
}

TEST_F(Output, OneThatWasCutShortGoesOnAndIsAFailure) {
  OutputFile file(scratch.path("out.y4m"), {.live = true});
  file.write(bytes_of("lost"));
  scratch.write("out.y4m", "");
  file.write(bytes_of("kept"));
  EXPECT_FAULT(io, "cut off", file.close(Outcome::complete));
  EXPECT_TRUE(scratch.read("out.y4m").ends_with("kept"));
}

TEST_F(Output, OneWithoutFramesReplacesNothing) {
  scratch.write("out.y4m", "old");
  OutputFile(scratch.path("out.y4m"), {.overwrite = true})
      .close_without_frames(Outcome::complete, bytes_of("header"));
  EXPECT_EQ(scratch.names(), Names{"out.y4m"});
  EXPECT_EQ(scratch.read("out.y4m"), "old");
}

TEST_F(Output, ALinkStaysALink) {
  scratch.write("real.y4m", "old");
  std::filesystem::create_symlink("real.y4m", scratch.path("out.y4m"));
  write(Outcome::complete);
  EXPECT_TRUE(std::filesystem::is_symlink(scratch.path("out.y4m")));
  EXPECT_EQ(scratch.read("real.y4m"), "new");
}

}  // namespace
}  // namespace fl
