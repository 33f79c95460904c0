#include <fmt/format.h>
#include <gtest/gtest.h>

#include "pipeline/rig/output_names.hpp"
#include "pipeline/sync/gap_finder.hpp"
#include "pipeline/sync/ledger.hpp"

namespace fl {
namespace {

TEST(OutputNames, ACamerasTextNamesNoFolderPlaceholderOrOption) {
  const auto named = [](const std::string& pattern, const std::string& serial) {
    return fill_in(pattern, {{"serial", serial}, {"n", "7"}});
  };
  EXPECT_EQ(named("{n}/{serial}-{frame}{other}.png", "A 1é"), "7/A 1é-{frame}{other}.png");
  EXPECT_EQ(named("{serial}/a.mp4", ".."), "_./a.mp4");
  EXPECT_EQ(named("{serial}.mp4", "/etc/{n}{frame}\n\xff"), "_etc__n__frame__x0a_xff.mp4");
  EXPECT_EQ(named("{serial}", "-"), "_");
  EXPECT_EQ(named("rtsp://host/{serial}", "a b@c#d"), "rtsp://host/a_b_c_d");
  EXPECT_EQ(named("{serial}", std::string(1000, 'x')).size(), 100U);
}

TEST(OutputNames, ATrialsNameGoesBeforeTheExtensionOrTheNumber) {
  EXPECT_EQ(with_trial_placeholder("a.b/cam.mp4"), "a.b/cam-{trial}.mp4");
  EXPECT_EQ(with_trial_placeholder("cam_{frame}.png"), "cam_{trial}-{frame}.png");
  EXPECT_EQ(with_trial_placeholder("{trial}/cam.mp4"), "{trial}/cam.mp4");
}

TEST(GapFinder, CorruptFramesTakeThePlacesOfTheirTimes) {
  std::string found;
  std::vector<int64_t> times;
  const auto report = [&](const Absence& gap) {
    for (int64_t i = gap.identity.index; i < gap.end(); ++i) {
      found += fmt::format("{}{} ", i, gap.status == FrameStatus::corrupt ? "x" : "-");
      times.push_back(gap.from(i).identity.host_ns);
    }
  };
  GapFinder gaps(10);
  for (const int64_t time : {900, 1011, 1049, 1062, 1091}) gaps.note_corrupt({.host_ns = time});
  gaps.pass({.index = 2, .host_ns = 1020}, report);
  gaps.pass({.index = 7, .host_ns = 1070}, report);
  gaps.give_up_until(11, report);
  EXPECT_EQ(found, "0- 1x 3- 4- 5x 6x 8- 9x 10- ");
  EXPECT_EQ(times, (std::vector<int64_t>{1000, 1010, 1030, 1040, 1050, 1060, 1080, 1090, 1100}));
}

TEST(Ledger, ABranchThatIsStalledForGoodStillAccountsForEveryIndex) {
  Ledger ledger;
  for (int64_t i = 0; i < 100'000; ++i) ledger.add({{.index = i}, 1, 0, FrameStatus::queue});
  const std::vector<Absence> kept = ledger.take_before(INT64_MAX);
  EXPECT_EQ(kept.size(), 4096U);
  EXPECT_EQ(kept.back().end(), 100'000);
}

}  // namespace
}  // namespace fl
