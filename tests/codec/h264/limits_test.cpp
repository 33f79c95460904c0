// The limits that decoders rely on: 32 slices, and those of the declared level.

#include <algorithm>

#include "codec/common/encoding.hpp"
#include "codec/common/vbv_cap.hpp"
#include "codec/h264/analysis/slicer.hpp"
#include "codec/h264/parameters.hpp"

namespace fl::h264 {
namespace {

using namespace testing_support;

/// The first row of each slice, and then the number of rows.
std::vector<int> cut(const std::vector<int>& row_bits, int max_slices) {
  std::vector<uint16_t> rows(max_slices + 1);
  std::vector<uint16_t> tops(row_bits.size());
  const MbGrid grid{1, static_cast<int>(row_bits.size())};
  Slicer<32>().cut(grid, row_bits.data(), idr_slice_bits, {max_slices, rows.data(), tops.data()});
  return {rows.begin(), std::ranges::find(rows, grid.mb_height) + 1};
}

TEST(H264Slices, ShareTheBitsAsEvenlyAsRowsAllow) {
  constexpr int unit = 100'000;
  EXPECT_EQ(cut({unit, unit, unit, unit, unit, unit}, 3), (std::vector{0, 2, 4, 6}));
  EXPECT_EQ(cut({unit, unit, unit, 3 * unit, 0, 2 * unit, unit}, 3), (std::vector{0, 3, 5, 7}));
  EXPECT_EQ(cut({9 * unit, unit, unit}, 1), (std::vector{0, 3}));
}

TEST(H264Slices, AreFewInACheapPicture) {
  EXPECT_EQ(cut(std::vector(97, 100), 32), (std::vector{0, 97}));
}

TEST(H264Slices, NeverOutnumberTheLimit) {
  for (const int rows : {31, 32, 33, 65, 97, max_mb_height}) {
    for (int pattern = 0; pattern < 20; ++pattern) {
      std::vector<int> row_bits(rows);
      for (int row = 0; row < rows; ++row) row_bits[row] = noise()(0, row, pattern, 0) << pattern;
      const std::vector<int> starts = cut(row_bits, 32);
      EXPECT_LE(starts.size(), 33) << rows << " rows, pattern " << pattern;
      EXPECT_EQ(starts.back(), rows);
    }
  }
}

class Limits : public InEveryVariant {};

TEST_P(Limits, TheReferenceCameraUsesItsSlices) {
  const Encoded result = encode(
      {.size = {2064, 1544}, .rate = {100, 1}, .qp = 22, .default_quality = true}, street(), 1);
  EXPECT_GE(slices_in(result.pictures[0], Codec::h264), 25);
  EXPECT_LE(slices_in(result.pictures[0], Codec::h264), 32);
}

TEST_P(Limits, SlicesOfNothingButRawMacroblocksFitTheirBuffers) {
  const Encoded result = encode({.size = {48, 4320}, .qp = 0}, speckles(1), 2);
  EXPECT_GT(result.luma_psnr, 80);
  EXPECT_EQ(slices_in(result.pictures[0], Codec::h264), 30);
}

TEST_P(Limits, NoiseStaysWithinTheLimitOnAMacroblock) {
  for (int qp = 0; qp <= 51; ++qp) {
    for (const Scene& scene : {noise(), speckles(1), speckles(2), speckles(8)}) {
      SCOPED_TRACE(qp);
      const int macroblocks = qp % 3 == 0 ? 12 : 1;
      const Size size = macroblocks == 1 ? Size{16, 16} : Size{64, 48};
      const Encoded result = encode({.size = size, .qp = qp}, scene, 3);
      for (const std::vector<uint8_t>& picture : result.pictures) {
        // Emulation prevention does not count towards the 3200 bits.
        size_t bytes = picture.size();
        for (size_t i = 2; i < picture.size(); ++i)
          bytes -= picture[i] == 3 && !picture[i - 1] && !picture[i - 2];
        const int headers = macroblocks > 1 ? 150 : &picture == result.pictures.data() ? 50 : 10;
        EXPECT_LT(bytes, macroblocks * 400U + headers);
      }
    }
  }
}

/// So many small pictures a second that level 5.2 leaves each of them 0.6 bits a pixel, or 6 at
/// most.
constexpr Settings crowded{
    .size = {64, 48}, .rate = {172'800, 1}, .qp = 22, .default_quality = true};

TEST_P(Limits, ACutToNoiseKeepsToMinCr) {
  const Scene colour_noise = [](int plane, int x, int y, int frame) {
    return plane == 0 ? 128 + noise()(0, x, y, frame) / 8 : speckles(1)(plane, x, y, frame);
  };
  for (const Scene& loud : {noise(), speckles(1), speckles(2), colour_noise}) {
    const Scene cuts = [&](int plane, int x, int y, int frame) {
      return frame / 4 % 2 == 0 ? 128 : loud(plane, x, y, frame);
    };
    Settings settings = crowded;
    settings.gop = 6;
    for (const std::vector<uint8_t>& picture : encode(settings, cuts, 16).pictures)
      EXPECT_LE(picture.size(), 384U * 12 / 2);
  }
}

INSTANTIATE_FOR(H264, Codec::h264, Limits);

/// Rate control alone, with pictures that are larger than it predicts.
TEST(H264VbvCap, HoldsTheBucketAndLetsGoAfterwards) {
  for (const int fps : {5, 30, 100, 1000}) {
    int64_t backlog = 0;
    const Vbv vbv{.bitrate = 300'000'000,
                  .buffer_bits = 300'000'000,
                  .drain_bits = 300'000'000 / fps,
                  .picture_bits = 300'000'000,
                  .first_picture_bits = 300'000'000};
    int64_t bucket = 0;
    int rc_qp = 0;
    for (int number = 0; number < 8 * fps; ++number) {
      // Eight times the limit at QP 22 for four seconds, and then half of it.
      const int64_t at_22 = vbv.drain_bits * (number < 4 * fps ? 16 : 1) / 2;
      const auto bits_at = [&](int at) { return at_22 * 256 / two_to_the_sixths(at - 22); };
      VbvCap cap(vbv, number == 0, backlog);
      rc_qp = cap.limit(22, [&](int at) { return bits_at(at) * 3 / 4; });
      cap.add_picture(bits_at(rc_qp));
      ASSERT_LE(bucket + bits_at(rc_qp), vbv.buffer_bits) << fps;
      bucket = std::max<int64_t>(bucket + bits_at(rc_qp) - vbv.drain_bits, 0);
      if (number == 4 * fps - 1) {
        EXPECT_NEAR(rc_qp, 22 + 18, 1) << fps;
      }
    }
    EXPECT_EQ(rc_qp, 22) << fps;
  }
}

}  // namespace
}  // namespace fl::h264
