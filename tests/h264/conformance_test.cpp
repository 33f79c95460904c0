// Every encoding here is also decoded by FFmpeg and compared with the encoder's own pictures.

#include <algorithm>
#include <future>

#include "h264/parameter_sets.hpp"
#include "h264/scenes.hpp"
#include "support/failures.hpp"

namespace fl::h264 {
namespace {

using namespace testing_support;

class Conformance : public OnEitherSide {};

TEST_P(Conformance, EveryQuantiserTradesSizeForQuality) {
  std::vector<Encoded> results;
  for (int qp = 0; qp <= 51; ++qp) {
    SCOPED_TRACE(qp);
    results.push_back(encode_and_verify({.size = {146, 82}, .qp = qp, .thorough = qp % 5 != 0},
                                        gpu(), street(), 4));
    EXPECT_GT(results[qp].luma_psnr, 53 - 0.65 * qp);
    if (qp < 6) continue;
    EXPECT_LT(results[qp].bytes(), results[qp - 6].bytes());
    EXPECT_LT(results[qp].luma_psnr, results[qp - 6].luma_psnr);
  }
}

TEST_P(Conformance, AwkwardSizes) {
  for (const Size size : {Size{16, 16},
                          {18, 16},
                          {16, 30},
                          {34, 50},
                          {128, 128},
                          {130, 146},
                          {270, 258},
                          {8192, 18},
                          {18, 4320}}) {
    for (const int qp : {14, 34}) {
      SCOPED_TRACE(std::to_string(size.width) + "x" + std::to_string(size.height));
      EXPECT_GT(encode_and_verify({.size = size, .qp = qp}, gpu(), street(), 3).luma_psnr, 30);
    }
  }
}

TEST_P(Conformance, FlatBlackAndWhiteCostAlmostNothing) {
  for (const int level : {0, 255}) {
    for (const int qp : {0, 26, 51}) {
      const Encoded result =
          encode_and_verify({.size = {160, 96}, .qp = qp}, gpu(), flat(level, level), 4);
      EXPECT_GT(result.luma_psnr, 30);
      EXPECT_LT(result.pictures.back().size(), 32U);
    }
  }
}

TEST_P(Conformance, NoiseStaysWithinTheLimitOnAMacroblock) {
  for (int qp = 0; qp <= 51; qp += 3) {
    for (const Scene& scene : {noise(), speckles(1), speckles(2), speckles(8)}) {
      SCOPED_TRACE(qp);
      const Encoded result = encode_and_verify({.size = {64, 48}, .qp = qp}, gpu(), scene, 3);
      for (const std::vector<uint8_t>& picture : result.pictures) {
        // Emulation prevention does not count towards the 3200 bits.
        size_t bytes = picture.size();
        for (size_t i = 2; i < picture.size(); ++i)
          bytes -= picture[i] == 3 && !picture[i - 1] && !picture[i - 2];
        EXPECT_LT(bytes, 12 * 400 + 150);
      }
    }
  }
}

TEST_P(Conformance, RawMacroblocksAreExactAndTheirZerosAreEscaped) {
  const Encoded result = encode_and_verify({.size = {64, 48}, .qp = 0}, gpu(), speckles(1), 2);
  EXPECT_GT(result.luma_psnr, 80);
  const std::array<uint8_t, 4> escaped{0, 0, 3, 0};
  const std::vector<uint8_t>& picture = result.pictures[1];
  EXPECT_TRUE(std::search(picture.begin(), picture.end(), escaped.begin(), escaped.end()) !=
              picture.end());
}

TEST_P(Conformance, RawMacroblocksMayBorderOnOthers) {
  const Scene patches = [loud = noise(), calm = street()](int plane, int x, int y, int frame) {
    const int side = plane == 0 ? 16 : 8;
    return ((x / side + 2 * (y / side) + frame) % 3 == 0 ? loud : calm)(plane, x, y, frame);
  };
  for (const int qp : {4, 12, 17, 20}) {
    EXPECT_GT(encode_and_verify({.size = {112, 64}, .qp = qp}, gpu(), patches, 4).luma_psnr, 38);
  }
}

TEST_P(Conformance, AThousandFramesDoNotDrift) {
  const int frames = endurance_frames() / 10;
  const Encoded result =
      encode_and_verify({.size = {80, 48}, .qp = 30, .gop = 1000}, gpu(), street(), frames);
  EXPECT_EQ(result.keys, std::vector{0});
  EXPECT_GT(result.luma_psnr, 33);
}

TEST_P(Conformance, KeyFramesComeOnScheduleAndOnDemand) {
  const auto demand = [](Encoder&, int frame) { return frame == 7 || frame == 8; };
  EXPECT_EQ(encode_and_verify({.size = {48, 32}, .gop = 5}, gpu(), street(), 20, demand).keys,
            (std::vector{0, 5, 7, 8, 13, 18}));
}

TEST_P(Conformance, FastAndFractionalPansAreFollowed) {
  for (const auto& [x, y] : {std::pair{1, 3}, {-4 * 130 - 1, 0}, {37, 4 * 70 + 2}}) {
    const Encoded result = encode_and_verify({.size = {800, 400}, .qp = 26}, gpu(), pan(x, y), 3);
    // What comes into view is up to a fifth of the picture.
    EXPECT_LT(result.pictures[1].size(), result.pictures[0].size() / 3) << x << ", " << y;
  }
}

INSTANTIATE_ON_EITHER_SIDE(Conformance);

TEST(H264Gpu, EncodersSideBySideAllGiveTheBytesOfTheCpu) {
  NEED_GPU();
  for (const Settings settings : {Settings{.size = {354, 290}, .qp = 18},
                                  Settings{.size = {354, 290}, .bitrate = 400'000, .gop = 9}}) {
    const auto on = [&](Gpu* gpu) {
      return encode_and_verify(settings, gpu, street(), 20).pictures;
    };
    std::vector<std::future<std::vector<std::vector<uint8_t>>>> runs(4);
    for (auto& run : runs) run = std::async(std::launch::async, on, &open_gpu(0));
    const auto expected = on(nullptr);
    for (auto& run : runs) EXPECT_TRUE(run.get() == expected);
  }
}

TEST(H264Gpu, LargePictures) {
  NEED_GPU();
  if (launches_may_block()) GTEST_SKIP();
  EXPECT_GT(
      encode_and_verify({.size = {8192, 4320}, .qp = 30}, &open_gpu(0), street(), 3).luma_psnr, 33);
  EXPECT_GT(
      encode_and_verify({.size = {2064, 1544}, .qp = 0}, &open_gpu(0), speckles(1), 3).luma_psnr,
      80);
  EXPECT_GT(encode_and_verify({.size = {2064, 1544}, .qp = 22}, &open_gpu(0), noise(), 3).luma_psnr,
            38);
}

TEST(H264Levels, FollowSizeRateAndBitrate) {
  EXPECT_EQ(choose_level({176, 144}, {15, 1}, 0).idc, 10);
  EXPECT_EQ(choose_level({1280, 720}, {30, 1}, 0).idc, 31);
  EXPECT_EQ(choose_level({1920, 1080}, {30, 1}, 25'000'000).idc, 40);
  EXPECT_EQ(choose_level({1920, 1080}, {30, 1}, 26'000'000).idc, 41);
  EXPECT_EQ(choose_level({2064, 1544}, {78, 1}, 0).idc, 51);
  EXPECT_EQ(choose_level({2064, 1544}, {100, 1}, 0).idc, 52);
  EXPECT_EQ(choose_level({8192, 16}, {1, 1}, 0).idc, 51);
  EXPECT_EQ(choose_level({8192, 4320}, {30, 1}, 0).idc, 60);
  EXPECT_FAULT(argument, "14x16 is outside", Encoder({.size = {14, 16}}, nullptr));
  EXPECT_FAULT(argument, "8192x4400 is outside", Encoder({.size = {8192, 4400}}, nullptr));
}

}  // namespace
}  // namespace fl::h264
