#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "mux/clip.hpp"
#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

using namespace testing_support;
using Names = std::set<std::string>;

const FileOptions live{.live = true};

class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit limit{bytes, old_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  rlimit old_{};
  void (*old_handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

class LiveFile : public testing::TestWithParam<std::string> {
 protected:
  const Clip& clip = Clip::of();
  Scratch scratch;
  std::string name = "out." + GetParam();
  std::string path = scratch.path(name);
};

TEST_P(LiveFile, IsNeverMoreThanAFifthOfASecondBehind) {
  const auto sink = open_file(path, live);
  for (int frames = 1; frames < 70; frames += 7) {
    clip.write(*sink, std::max(frames - 7, 0), frames);
    if (frames == 1) sink->idle();  // A bare stream's first frame waits for the rate to show.
    EXPECT_EQ(scratch.names(), Names{name});
    EXPECT_GE(std::ssize(play(path).times), std::max(frames - 20, 1));
  }
  sink->idle();
  EXPECT_EQ(play(path).times.size(), 64U);
}

TEST_P(LiveFile, KeepsNoSlowFrameButTheLast) {
  const auto sink = open_file(path, live, clip.track(5));
  for (int frame = 0; frame < 3; ++frame) sink->write(clip.at(frame, frame * 200 * millisecond));
  EXPECT_GE(play(path).times.size(), 2U);
}

TEST_P(LiveFile, GoesByTheClockWhenTimestampsLag) {
  const auto sink = open_file(path, live);
  clip.write(*sink, 0, 2);
  std::this_thread::sleep_for(std::chrono::milliseconds(210));
  clip.write(*sink, 2, 3);
  EXPECT_GE(play(path).times.size(), 2U);
}

TEST_P(LiveFile, ReplacesAnOldOneOnlyWithAFrame) {
  scratch.write(name, "old");
  EXPECT_FAULT(argument, "overwrite = true", open_file(path, live));
  const FileOptions replacing{.overwrite = true, .live = true};
  open_file(path, replacing)->close(Outcome::complete);
  const auto sink = open_file(path, replacing);
  EXPECT_EQ(scratch.read(name), "old");
  EXPECT_EQ(scratch.names(), Names{name});
  clip.write(*sink, 0, 1);
  sink->idle();
  EXPECT_EQ(play(path).times.size(), 1U);
}

TEST_P(LiveFile, StaysOnlyIfItHoldsAFrame) {
  open_file(path, live)->close(Outcome::complete);
  EXPECT_EQ(scratch.names(), Names{});
  clip.write(*open_file(path, live), 0, 2);
  EXPECT_EQ(scratch.names(), Names{name});
}

TEST_P(LiveFile, GoesOnBesideOneThatTookItsName) {
  const auto sink = open_file(path, live);
  scratch.write(name, "theirs");
  clip.write(*sink, 0, 30);
  EXPECT_FAULT(io, "out.partial.", sink->close(Outcome::complete));
  EXPECT_EQ(scratch.read(name), "theirs");
  EXPECT_EQ(play(scratch.path("out.partial." + GetParam())).times.size(), 30U);
}

TEST_P(LiveFile, IsCutBackToWhatPlaysWhenAWriteFails) {
  for (const rlim_t limit : {5'000, 20'011, 47'003}) {
    const auto sink = open_file(path, {.overwrite = true, .live = true});
    int frame = 0;
    {
      const FileSizeLimit full(limit);
      EXPECT_FAULT(io, "is kept",
                   for (; frame < 5000; ++frame) clip.write(*sink, frame, frame + 1));
      sink->close(Outcome::damaged);
    }
    EXPECT_EQ(scratch.names(), Names{name});
    EXPECT_GE(std::ssize(play(path).times), std::max(frame - 20, 1));
  }
}

INSTANTIATE_TEST_SUITE_P(Sinks, LiveFile, testing::Values("mp4", "mkv", "h264"),
                         [](const auto& test) { return test.param; });

class LiveContainer : public LiveFile {};

TEST_P(LiveContainer, KeepsEveryTimestamp) {
  // Jitter, gaps within and across fragments, and one gap too long for 32 bits of ticks.
  const std::vector<int64_t> steps{100, 97, 103, 1, 100, 700, 100, 1900, 100, 23, 50'000, 100};
  std::vector<int64_t> times{0};
  const auto sink = open_file(path, live);
  for (int frame = 0; frame < 200; ++frame) {
    sink->write(clip.at(frame, times.back()));
    if (frame % 17 == 0) sink->idle();
    const int64_t step = frame == 150 ? 900'000'000 : steps[frame % steps.size()];
    times.push_back(times.back() + step * millisecond / 10);
  }
  times.pop_back();
  sink->close(Outcome::complete);
  EXPECT_EQ(play(path).times, times);
}

TEST_P(LiveContainer, SeeksAndTellsItsDurationClosedOrNot) {
  const auto sink = open_file(path, live);
  clip.write(*sink, 0, 300);
  sink->idle();
  for (const bool closed : {false, true}) {
    if (closed) sink->close(Outcome::cut_short);
    const Played played = play(path, 2200 * millisecond);
    EXPECT_EQ(played.duration, 3000 * millisecond);
    EXPECT_EQ(played.times.size(), 100U);
    EXPECT_EQ(played.times.at(0), 2000 * millisecond);
  }
}

TEST_P(LiveContainer, AnOrdinaryFilePlaysWhileItIsWritten) {
  const auto sink = open_file(path, {});
  clip.write(*sink, 0, 130);
  EXPECT_GE(play(scratch.path("out.partial." + GetParam())).times.size(), 110U);
  sink->close(Outcome::complete);
  EXPECT_EQ(scratch.names(), Names{name});
  EXPECT_EQ(play(path).times.size(), 130U);
}

TEST_P(LiveContainer, ALongIndexWaitsInTheFileAndComesBackWhole) {
  constexpr int frames = 300'000;
  const auto sink = open_file(path, {.live = true, .syncs = false});
  const auto time_of = [](int64_t frame) { return (frame * 10 + frame % 3) * millisecond; };
  for (int frame = 0; frame < frames; ++frame) sink->write(clip.at(0, time_of(frame)));
  sink->close(Outcome::complete);
  const std::vector<int64_t> times = play(path, time_of(frames - 100)).times;
  ASSERT_GE(times.size(), 100U);
  ASSERT_LT(times.size(), 200U);
  for (int back = 1; back <= 100; ++back) EXPECT_EQ(times.end()[-back], time_of(frames - back));
}

TEST_P(LiveContainer, FindsParameterSetsInTheFirstKeyFrame) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    for (const bool is_live : {true, false}) {
      Track track = Clip::of(codec).track();
      track.headers = {};
      const auto sink = open_file(path, {.overwrite = true, .live = is_live}, track);
      Clip::of(codec).write(*sink, 0, 30);
      sink->close(Outcome::complete);
      EXPECT_EQ(play(path).times.size(), 30U);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sinks, LiveContainer, testing::Values("mp4", "mkv"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fl
