// Messages say what they are about, and spell options as their reader does.

#include <future>
#include <vector>

#include "api/support.hpp"
#include "support/scratch.hpp"

namespace {

using namespace framelane;

class Messages : public testing::Test {
 protected:
  Messages() {
    fl_set_log_callback(
        [](fl_log_level level, const char* message, void* test) {
          if (level == FL_LOG_WARNING) static_cast<Messages*>(test)->warnings.emplace_back(message);
        },
        this);
  }
  ~Messages() override {
    fl_set_log_callback(nullptr, nullptr);
    fl_set_option_spelling(FL_SPELLING_FIELDS);
  }

  std::vector<std::string> warnings;
  testing_support::Scratch scratch;
};

TEST_F(Messages, AnOptionIsSpelledAsItsReaderWritesIt) {
  const std::string path = scratch.write("--size", "abc");
  const auto open = [&] { const Source source(path, {.size = {4, 4}}); };
  EXPECT_ERROR(FL_ERROR_ARGUMENT, R"(such as format = "bggr8")", open());
  fl_set_option_spelling(FL_SPELLING_KEYWORDS);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, R"(such as format="bggr8")", open());
  EXPECT_ERROR(FL_ERROR_ARGUMENT, path, open());
  fl_set_option_spelling(FL_SPELLING_FLAGS);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "such as --format bggr8", open());
  EXPECT_STATUS(FL_ERROR_ARGUMENT, "fl_spelling", fl_set_option_spelling(3));
}

TEST_F(Messages, EachNamesItsOutput) {
  const std::vector<uint16_t> too_deep(size_t{65} * 48, 3000);
  const std::string odd = scratch.path("odd.y4m");
  Recorder recorder(scratch.path("a.raw"),
                    {.size = {65, 48}, .format = "bggr10", .outputs = {{.path = odd}}});
  recorder.push(too_deep.data());
  recorder.finish();
  ASSERT_EQ(warnings.size(), 2U);  // One on opening, and one from the output's own thread.
  for (const std::string& warning : warnings)
    EXPECT_TRUE(warning.starts_with("[" + odd + "] ")) << warning;
}

TEST_F(Messages, ADropNamesTheOutputThatDrops) {
  NEED_FFMPEG();
  const std::vector<uint8_t> pixels(size_t{64} * 48, 90);
  std::promise<void> resume;
  const auto stall = [resumed = resume.get_future().share()](const Packet&) { resumed.wait(); };
  Recorder recorder("", {.size = {64, 48},
                         .format = "gray8",
                         .live = true,
                         .outputs = {{.newest = true}, {.on_packet = stall}}});
  while (recorder.stats(1).dropped == 0) recorder.push(pixels.data());
  resume.set_value();
  recorder.finish();
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(warnings[0].starts_with("'output 1 of recorder")) << warnings[0];
  EXPECT_TRUE(warnings[0].ends_with("on_packet is slow")) << warnings[0];
}

TEST_F(Messages, EachNamesItsSourceOnce) {
  const std::string path =
      scratch.write("full.y4m", "YUV4MPEG2 W2 H2 F1:1 XCOLORRANGE=FULL\nFRAME\nabcdef");
  const Source relabelled(path, {.range = Range::limited});
  const Source simulated("sim:", {.size = {64, 48}, .gain = 2});
  ASSERT_EQ(warnings.size(), 2U);
  EXPECT_TRUE(warnings[0].starts_with("[" + path + "] the input says")) << warnings[0];
  EXPECT_TRUE(warnings[1].starts_with("an exposure")) << warnings[1];
  EXPECT_TRUE(warnings[1].ends_with("'sim:'")) << warnings[1];
}

}  // namespace
