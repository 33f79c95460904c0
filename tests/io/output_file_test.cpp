#include "io/output_file.hpp"

#include <gtest/gtest.h>

#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

using Names = std::set<std::string>;

class Output : public testing::Test {
 protected:
  void write(Outcome outcome, bool overwrite = true) const {
    OutputFile file(scratch.path("out.y4m"), overwrite);
    file.write("new");
    file.close(outcome);
  }

  testing_support::Scratch scratch;
};

TEST_F(Output, OnlyACompleteFileReplacesAnOldOne) {
  scratch.write("out.y4m", "old");
  EXPECT_FAULT(argument, "--overwrite", write(Outcome::complete, false));
  write(Outcome::cut_short);
  write(Outcome::cut_short);
  OutputFile(scratch.path("out.y4m"), true).write("never closed");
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
  OutputFile file(scratch.path("out.y4m"), false);
  file.write("ours");
  scratch.write("out.y4m", "theirs");
  EXPECT_FAULT(io, "out.partial.y4m", file.close(Outcome::complete));
  EXPECT_EQ(scratch.read("out.y4m"), "theirs");
  EXPECT_EQ(scratch.read("out.partial.y4m"), "ours");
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
