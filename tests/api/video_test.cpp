#include <gtest/gtest.h>

#include <cmath>

#include "api/support.hpp"
#include "support/scratch.hpp"

namespace {

using namespace framelane;
using testing_support::paint;

constexpr int frame_count = 24;

/// Frame N of the video is flat, at a grey of 10 N.
class Video : public testing::Test {
 protected:
  void SetUp() override {
    NEED_FFMPEG();
    const FrameSpec spec{.size = {320, 240}, .format = "gray8"};
    Recorder recorder(path_, spec, {.encode = {.gop = 5}, .device = cpu});
    for (int number = 0; number < frame_count; ++number) {
      const Frame frame(spec);
      paint(frame, 10 * number);
      recorder.push(frame);
    }
    recorder.finish();
  }

  static long number_in(const Frame& frame) {
    const int luma = frame.continuous(Memory::host).read().row(100)[100];
    return std::lround((luma - 16) * 255.0 / 219 / 10);
  }

  testing_support::Scratch scratch_;
  std::string path_ = scratch_.path("a.mkv");
};

TEST_F(Video, GivesAnyFrameWithoutMovingTheReads) {
  Source video(path_);
  EXPECT_NE(video.spec().memory, Memory::device);
  EXPECT_EQ(number_in(video.read().value()), 0);
  EXPECT_EQ(video.length(), frame_count);
  for (const int position : {23, 7, 8, 7, 0, 14}) {
    const Frame frame = video.read_at(position);
    EXPECT_EQ(number_in(frame), position);
    EXPECT_EQ(frame.identity().index, position);
  }
  EXPECT_EQ(number_in(video.read().value()), 1);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "which has 24 frames", video.read_at(frame_count));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "no frame -1", video.seek(-1));
}

TEST_F(Video, GoesOnFromASeekAlsoAfterItsEnd) {
  Source video(path_);
  video.seek(frame_count);
  EXPECT_FALSE(video.read());
  video.seek(22);
  EXPECT_EQ(number_in(video.read().value()), 22);
  EXPECT_EQ(number_in(video.read().value()), 23);
  EXPECT_FALSE(video.read());
}

TEST_F(Video, FillsABatchInTheOrderOfItsPositions) {
  Source video(path_, {.buffers = 1});
  const std::vector<int64_t> positions{19, 2, 19, 11, 3};
  std::vector<Frame> targets;
  while (targets.size() < positions.size()) targets.emplace_back(video.spec());
  video.read_batch(positions, targets);
  for (size_t i = 0; i < positions.size(); ++i) {
    EXPECT_EQ(number_in(targets[i]), positions[i]);
    EXPECT_EQ(targets[i].identity().index, positions[i]);
  }
  EXPECT_THROW(video.read_batch({1}, targets), Error);
  EXPECT_STATUS(FL_ERROR_ARGUMENT, "'targets' is null",
                fl_source_read_batch(video.get(), positions.data(), nullptr, 1));
}

TEST_F(Video, IsInDeviceMemoryOnRequest) {
  NEED_GPU();
  Source video(path_, {.device_frames = true});
  EXPECT_EQ(video.spec().memory, Memory::device);
  const int64_t allocations = counters().allocations;
  int count = 0;
  while (video.read()) ++count;
  EXPECT_EQ(count, frame_count);
  EXPECT_EQ(counters().allocations, allocations);
  EXPECT_EQ(number_in(video.read_at(13)), 13);
}

TEST_F(Video, AtACamerasPaceHasNoLength) {
  Source camera(path_, {.live = true});
  EXPECT_FALSE(camera.length());
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "only in order", camera.read_at(0));
  EXPECT_EQ(number_in(camera.read().value()), 0);
}

}  // namespace
