#include <sys/stat.h>

#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "api/support.hpp"
#include "support/scratch.hpp"

namespace {

using namespace framelane;
using testing_support::paint;

constexpr Size size{64, 32};
constexpr size_t pixels = size_t{64} * 32;

/// The parameter is the device.
class Recording : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() != cpu) NEED_GPU();
  }

  /// The level of each frame in a .rgb file of flat grey frames, or -1 for one that is not flat.
  std::vector<int> levels(const std::string& name) const {
    const std::string bytes = scratch.read(name);
    std::vector<int> found;
    for (size_t at = 0; at < bytes.size(); at += 3 * pixels) {
      const bool flat = bytes.substr(at, 3 * pixels) == std::string(3 * pixels, bytes[at]);
      found.push_back(flat ? static_cast<uint8_t>(bytes[at]) : -1);
    }
    return found;
  }

  static std::vector<int> counting(int count) {
    std::vector<int> numbers(count);
    for (int i = 0; i < count; ++i) numbers[i] = i % 256;
    return numbers;
  }

  testing_support::Scratch scratch;
  RecorderOptions options{.size = size, .format = "bggr8", .device = GetParam(), .overwrite = true};
  FrameSpec spec{size, "bggr8", GetParam() == cpu ? Memory::host : Memory::pinned};
};

TEST_P(Recording, AsManyFramesComeOutAsWentIn) {
  for (const int count : {0, 1, 2, 50}) {
    Recorder recorder(scratch.path("out.rgb"), options);
    std::vector<uint8_t> padded(size_t{100} * size.height);
    for (int i = 0; i < count; ++i) {
      for (size_t at = 0; at < padded.size(); ++at) padded[at] = at % 100 < 64 ? i : 0xee;
      recorder.push(padded.data(), 100);
    }
    recorder.finish();
    EXPECT_EQ(levels("out.rgb"), counting(count));
    EXPECT_EQ(recorder.stats().frames_out, count);
  }
}

TEST_P(Recording, OptionsThatDisagreeWithTheFramesAreRefused) {
  const auto open = [&](const RecorderOptions& given) {
    const Recorder recorder(scratch.path("out.y4m"), {size, "bggr8"}, given);
  };
  open({.size = size, .format = "BayerBG8", .device = GetParam()});
  EXPECT_THROW(open({.size = {2, 2}}), Error);
  EXPECT_THROW(open({.format = "rggb8"}), Error);
  EXPECT_THROW(open({.colour = {.range = Range::full}}), Error);
}

TEST_P(Recording, OneFrameCanBeRewrittenAndPushedAgainAtOnce) {
  const Frame frame(spec);
  Recorder recorder(scratch.path("out.rgb"), spec, options);
  const int64_t allocations = counters().allocations;
  const int count = testing_support::endurance_frames() / 5;
  for (int i = 0; i < count; ++i) {
    paint(frame, i);
    recorder.push(frame);
  }
  recorder.finish();
  EXPECT_EQ(levels("out.rgb"), counting(count));
  EXPECT_EQ(counters().allocations, allocations);
}

TEST_P(Recording, EverythingIsFreedWithTheRecorder) {
  NEED_FFMPEG();
  const int64_t before = counters().live_allocations;
  for (const int count : {0, 3}) {
    Source camera("sim:", {.size = size, .device = GetParam()});
    Recorder recorder(scratch.path("out.mp4"), camera.spec(), options);
    for (int i = 0; i < count; ++i) recorder.push(camera.read().value());
    recorder.finish();
  }
  EXPECT_EQ(counters().live_allocations, before);
}

TEST_P(Recording, AFullQueueDropsOrFailsAsAsked) {
  for (const bool drop : {true, false}) {
    const std::string name = drop ? "drops.rgb" : "fails.rgb";
    ASSERT_EQ(::mkfifo(scratch.path(name).c_str(), 0600), 0);
    std::promise<void> go;
    auto bytes_read = std::async(std::launch::async, [&] {
      std::ifstream pipe(scratch.path(name));
      go.get_future().wait();
      return pipe.ignore(std::numeric_limits<std::streamsize>::max()).gcount();
    });
    options.timeout = Timeout(1);
    options.drop_when_full = drop;
    Recorder recorder(scratch.path(name), options);
    const std::vector<uint8_t> black(pixels);
    int refused = 0;
    for (int i = 0; i < 300; ++i) {
      refused +=
          testing_support::status_of([&] { recorder.push(black.data()); }) == FL_ERROR_TIMEOUT;
    }
    go.set_value();
    recorder.finish();
    const fl_recorder_stats stats = recorder.stats();
    EXPECT_GT(drop ? stats.dropped : refused, 0);
    EXPECT_EQ(drop ? refused : stats.dropped, 0);
    EXPECT_EQ(stats.frames_in, 300 - refused);
    EXPECT_EQ(stats.frames_out + stats.dropped, stats.frames_in);
    EXPECT_EQ(bytes_read.get(), stats.frames_out * 3 * static_cast<int64_t>(pixels));
  }
}

TEST_P(Recording, AWrongFrameIsRefusedAndTheRecordingGoesOn) {
  Recorder recorder(scratch.path("out.rgb"), options);
  const std::vector<uint8_t> black(pixels);
  recorder.push(black.data(), 0, 100);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "below the 64", recorder.push(black.data(), 63));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "8x8 bggr8", recorder.push(Frame({{8, 8}, "bggr8"})));
  recorder.push(black.data());
  recorder.finish();
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "has finished", recorder.push(black.data()));
  EXPECT_EQ(levels("out.rgb"), (std::vector{0, 0}));
}

TEST_P(Recording, AnUnfinishedRecordingKeepsItsFramesAndTheOldFile) {
  scratch.write("out.rgb", "old");
  Recorder(scratch.path("out.rgb"), options).push(std::vector<uint8_t>(pixels, 7).data());
  EXPECT_EQ(scratch.read("out.rgb"), "old");
  EXPECT_EQ(levels("out.partial.rgb"), std::vector{7});
}

TEST_P(Recording, AnAbandonedRecordingCannotBeFinished) {
  Recorder recorder(scratch.path("out.rgb"), options);
  recorder.abandon();
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "abandoned", recorder.finish());
  EXPECT_TRUE(scratch.names().empty());
}

TEST_P(Recording, ReleaseCallbacksHaveEndedWhenItFinishes) {
  std::vector<uint8_t> memory(40 * pixels);
  for (size_t at = 0; at < memory.size(); ++at) memory[at] = at / pixels;
  std::optional<Pin> pin;
  if (GetParam() != cpu) pin.emplace(memory.data(), memory.size());
  Recorder recorder(scratch.path("out.rgb"), spec, options);
  std::atomic<int> released = 0;
  for (size_t at = 0; at < memory.size(); at += pixels) {
    recorder.push(Frame::wrap(spec, {{&memory[at], 0}}, [&, at] {
      std::memset(&memory[at], 0xee, pixels);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++released;
    }));
  }
  recorder.finish();
  EXPECT_EQ(released, 40);
  EXPECT_EQ(levels("out.rgb"), counting(40));
}

TEST_P(Recording, AWriteFailureReachesTheCallerAndFreesTheFrames) {
  options.container = "rgb";
  Recorder recorder("/dev/full", options);
  const Frame frame(spec);
  EXPECT_ERROR(
      FL_ERROR_IO, "No space left", for (int i = 0; i < 1000; ++i) {
        paint(frame, i);
        recorder.push(frame);
      });
  paint(frame, 0);
  EXPECT_ERROR(FL_ERROR_IO, "No space left", recorder.finish());
}

INSTANTIATE_TEST_SUITE_P(Api, Recording, testing::Values(cpu, 0),
                         [](const auto& test) { return test.param == cpu ? "Cpu" : "Gpu"; });

}  // namespace
