// What the camera back ends share.

#include <gtest/gtest.h>

#include "capture/driver_frames.hpp"
#include "capture/frame_numbering.hpp"
#include "capture/v4l2/pixels.hpp"

namespace fl {
namespace {

int64_t missed_between(FrameNumbering numbering, uint64_t first, uint64_t second) {
  EXPECT_EQ(numbering.missed_before(first), 0);
  return numbering.missed_before(second);
}

TEST(FrameNumbering, CountsGapsAcrossWrapsButNotRestarts) {
  const FrameNumbering gige(1, UINT16_MAX);
  EXPECT_EQ(missed_between(gige, 7, 11), 3);
  EXPECT_EQ(missed_between(gige, 65535, 1), 0);
  EXPECT_EQ(missed_between(gige, 65534, 3), 3);
  EXPECT_EQ(missed_between(gige, 65534, 65538), 3);
  EXPECT_EQ(missed_between(gige, 40000, 1), 0);
  EXPECT_EQ(missed_between(gige, 70000, 1), 0);

  const FrameNumbering v4l2(0, UINT32_MAX);
  EXPECT_EQ(missed_between(v4l2, UINT32_MAX, 0), 0);
  EXPECT_EQ(missed_between(v4l2, UINT32_MAX - 1, 2), 3);
  EXPECT_EQ(missed_between(v4l2, 0, 0), 0);
  EXPECT_EQ(missed_between(v4l2, 500, 0), 0);
  EXPECT_EQ(missed_between(v4l2, 5, 3'000'000'000), 0);
}

TEST(FrameNumbering, DoesNotCountADamagedFrameAsMissedToo) {
  FrameNumbering numbering(0, UINT32_MAX);
  numbering.missed_before(10);
  numbering.pass_unnumbered();
  EXPECT_EQ(numbering.missed_before(14), 2);
  numbering.pass_unnumbered();
  EXPECT_EQ(numbering.missed_before(15), 0);
  EXPECT_EQ(numbering.missed_before(17), 1);
}

TEST(DriverFrames, LendsAFrameAgainOnceReleasedAndInItsOwnSlot) {
  const Deadline now = Deadline::after_ms(0);
  DriverFrames frames(Pool({&find_format("gray8"), {8, 8}}, {}, 2), 2);
  ASSERT_EQ(frames.next_vacant(now).value().slot, 0U);
  const uint8_t* const second = frames.next_vacant(now).value().planes[0].data;

  const Frame held = frames.take_back(0);
  std::optional<Frame> released = frames.take_back(1);
  EXPECT_FALSE(frames.next_vacant(now));
  released.reset();
  const DriverFrames::VacantSlot again = frames.next_vacant(now).value();
  EXPECT_EQ(again.slot, 1U);
  EXPECT_EQ(again.planes[0].data, second);
}

TEST(PersistentPool, IsKeptUntilOtherFramesAreNeeded) {
  const SourceInfo info{{&find_format("gray8"), {8, 8}}};
  PersistentPool lasting;
  const Frame frame = lasting.fitting(info, 16, 200, 1).value().acquire();
  EXPECT_EQ(frame.buffer()->storage->fixed_planes()->front().pitch, 16U);
  EXPECT_TRUE(lasting.fitting(info, 16, 200, 1).value().owns(frame));
  EXPECT_FALSE(lasting.fitting(info, 20, 200, 1).value().owns(frame));
  EXPECT_FALSE(lasting.fitting({{&find_format("nv12"), {8, 8}}}, 16, 200, 1));
}

TEST(V4l2Pixels, AShortPayloadIsRefusedButTheLastRowNeedsNoPadding) {
  std::array<uint8_t, 64> memory{};
  const auto holds = [&](const v4l2::Format& format, size_t first, size_t second = 0) {
    const ImageSpec spec{v4l2::format_of(format.fourcc), format.size};
    const std::span all(memory);
    return v4l2::find_pixels({all.first(first), all.last(second)}, format, spec).has_value();
  };
  const v4l2::Format joined{V4L2_PIX_FMT_NV12, {4, 4}, 1, {{{8}}}};
  EXPECT_TRUE(holds(joined, 44));
  EXPECT_FALSE(holds(joined, 43));
  const v4l2::Format apart{V4L2_PIX_FMT_NV12M, {4, 4}, 2, {{{8}, {6}}}};
  EXPECT_TRUE(holds(apart, 28, 10));
  EXPECT_FALSE(holds(apart, 27, 10));
  EXPECT_FALSE(holds(apart, 28, 9));
  const v4l2::Format yuyv{V4L2_PIX_FMT_YUYV, {4, 4}, 1, {{{8}}}};
  EXPECT_TRUE(holds(yuyv, 32));
  EXPECT_FALSE(holds(yuyv, 31));
}

TEST(V4l2Pixels, FourccsHaveTheFormatsOfTheirBytes) {
  for (const auto& [fourcc, name] : {std::pair{V4L2_PIX_FMT_YUYV, "yuyv"},
                                     {V4L2_PIX_FMT_UYVY, "uyvy"},
                                     {V4L2_PIX_FMT_XBGR32, "bgra"},
                                     {V4L2_PIX_FMT_ABGR32, "bgra"},
                                     {V4L2_PIX_FMT_RGBX32, "rgba"},
                                     {V4L2_PIX_FMT_RGBA32, "rgba"}}) {
    EXPECT_EQ(v4l2::format_of(fourcc), &find_format(name)) << name;
  }
}

}  // namespace
}  // namespace fl
