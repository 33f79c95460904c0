#include <future>
#include <thread>

#include "api/coded.hpp"
#include "api/support.hpp"

namespace {

using namespace framelane;
using namespace testing_support;

/// The parameter says whether GPU memory takes part.
class Copying : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) NEED_GPU();
  }

  static std::vector<Memory> memories() {
    if (!GetParam()) return {Memory::host};
    return {Memory::host, Memory::pinned, Memory::managed, Memory::device};
  }
};

TEST_P(Copying, BetweenAnyMemoriesAndPitches) {
  for (const char* format : {"rgb", "nv12", "i420", "f32x3", "i64"}) {
    for (const Memory from : memories()) {
      for (const Memory to : memories()) {
        for (const auto& [from_rows, to_rows] : {std::pair{1, 1}, {1, 64}, {256, 1}, {16, 16}}) {
          const Frame target({{37, 11}, format, to, 0, to_rows});
          copy(coded_frame({{37, 11}, format, from, 0, from_rows}), target);
          EXPECT_EQ(bytes_of(target), coded_bytes(format, {0, 0, 37, 11})) << format;
        }
      }
    }
  }
}

TEST_P(Copying, ARegionAndNothingAroundIt) {
  for (const char* format : {"rgb", "nv12", "i420"}) {
    const int x = format[0] == 'r' ? 5 : 6;
    for (const Memory from : memories()) {
      for (const Memory to : memories()) {
        const Frame target = coded_frame({{40, 20}, format, to});
        copy(coded_frame({{50, 30}, format, from}).region({x, 4, 10, 6}),
             target.region({2, 8, 10, 6}));
        EXPECT_EQ(bytes_of(target.region({2, 8, 10, 6})), coded_bytes(format, {x, 4, 10, 6}));
        for (const Rectangle rest :
             {Rectangle{0, 0, 40, 8}, {0, 14, 40, 6}, {0, 8, 2, 6}, {12, 8, 28, 6}}) {
          EXPECT_EQ(bytes_of(target.region(rest)), coded_bytes(format, rest));
        }
      }
    }
  }
}

TEST_P(Copying, AContinuousFrameIsCopiedOnlyIfItMustBe) {
  for (const Memory memory : memories()) {
    const Frame tight = coded_frame({{37, 12}, "rgb", memory, 0, 1});
    const Frame padded = coded_frame({{37, 12}, "rgb", memory});
    const int64_t before = counters().allocations;
    tight.continuous(memory);
    tight.region({0, 3, 37, 5}).continuous(memory);
    padded.region({4, 3, 7, 1}).continuous(memory);
    EXPECT_EQ(counters().allocations, before);

    const Frame packed = padded.continuous(memory);
    EXPECT_EQ(counters().allocations, before + 1);
    EXPECT_EQ(packed.read(memory == Memory::device ? nullptr : host).pitch(), 111U);
    EXPECT_EQ(bytes_of(packed), bytes_of(tight));
  }
}

TEST_P(Copying, ARegionOfAMosaicKeepsItsColours) {
  const Frame painted({{16, 16}, "rggb8"});
  {
    const WriteAccess pixels = painted.write();
    for (int i = 0; i < 256; ++i) pixels.row(i / 16)[i % 16] = 200 - 80 * (i % 2 + i / 16 % 2);
  }
  const Frame mosaic = painted.continuous(memories().back());
  for (int origin = 0; origin < 4; ++origin) {
    const Frame rgb({{9, 6}, "rgb"});
    Developer().develop(mosaic.region({2 + origin % 2, 4 + origin / 2, 9, 6}), rgb);
    const Bytes bytes = bytes_of(rgb);
    for (size_t i = 0; i < bytes.size(); ++i) ASSERT_EQ(bytes[i], 200 - 80 * (i % 3)) << origin;
  }
}

TEST_P(Copying, AReadbackRingHoldsItsDepthAndThenEnds) {
  const FrameSpec spec{{37, 11}, "rgb", memories().back()};
  const Frame frame = coded_frame(spec);
  Readback readback(spec, 2);
  EXPECT_ERROR(FL_ERROR_TIMEOUT, "no frame", readback.receive(Timeout(1)));
  for (const int sequence : {7, 8}) {
    frame.set_stamp({0, sequence});
    readback.submit(frame);
  }
  EXPECT_ERROR(FL_ERROR_TIMEOUT, "ring is full", readback.submit(frame, Timeout(1)));
  EXPECT_EQ(readback.receive().value().stamp().sequence, 7);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "4x4 rgb", readback.submit(Frame({{4, 4}, "rgb"})));
  readback.finish();
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "has finished", readback.submit(frame));
  EXPECT_EQ(bytes_of(readback.receive().value()), coded_bytes("rgb", {0, 0, 37, 11}));
  EXPECT_FALSE(readback.receive());
}

INSTANTIATE_TEST_SUITE_P(Api, Copying, testing::Bool(),
                         [](const auto& test) { return test.param ? "Gpu" : "Cpu"; });

TEST(Regions, MustLieWithinAndKeepChromaWhole) {
  const Frame frame({{16, 8}, "nv12"});
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "10x2+8+0", frame.region({8, 0, 10, 2}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "outside", frame.region({2, 2, INT32_MAX, 2}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "even", frame.region({1, 0, 4, 4}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "share their memory",
               copy(frame.region({0, 0, 4, 4}), frame.region({8, 0, 4, 4})));
}

TEST(Developing, ACallThatWaitsForAFrameHoldsUpNoOther) {
  Developer developer;
  const Frame busy({{8, 8}, "bggr8"});
  const Frame rgb({{8, 8}, "rgb"});
  WriteAccess held = busy.write();
  std::memset(held.data(), 5, 8 * held.pitch());
  auto waiting = std::async(std::launch::async, [&] { developer.develop(busy, rgb); });
  EXPECT_EQ(waiting.wait_for(std::chrono::milliseconds(30)), std::future_status::timeout);
  developer.develop(coded_frame({{8, 8}, "bggr8"}), Frame({{8, 8}, "rgb"}));
  held.end();
  waiting.get();
  EXPECT_EQ(bytes_of(rgb), Bytes(192, 5));
}

}  // namespace
