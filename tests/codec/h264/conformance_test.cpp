// Every encoding here is also decoded by FFmpeg and compared with the encoder's own pictures.

#include <algorithm>
#include <future>

#include "codec/h264/scenes.hpp"
#include "support/failures.hpp"

namespace fl::h264 {
namespace {

using namespace testing_support;

class Conformance : public InEveryVariant {};

TEST_P(Conformance, EveryQuantiserTradesSizeForQuality) {
  std::vector<Encoded> results;
  for (int qp = 0; qp <= 51; ++qp) {
    SCOPED_TRACE(qp);
    results.push_back(encode({.size = {146, 82}, .qp = qp}, street(), 4));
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
      EXPECT_GT(encode({.size = size, .qp = qp}, street(), 3).luma_psnr, 30);
    }
  }
}

TEST_P(Conformance, FlatBlackAndWhiteCostAlmostNothing) {
  for (const int value : {0, 255}) {
    for (const int qp : {0, 26, 51}) {
      const Encoded result = encode({.size = {160, 96}, .qp = qp}, flat(value, value), 4);
      EXPECT_GT(result.luma_psnr, 30);
      EXPECT_LT(result.pictures.back().size(), 20U);  // Every macroblock is skipped.
    }
  }
}

TEST_P(Conformance, NoiseStaysWithinTheLimitOnAMacroblock) {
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

TEST_P(Conformance, RawMacroblocksAreExactAndTheirZerosAreEscaped) {
  const Encoded result = encode({.size = {64, 48}, .qp = 0}, speckles(1), 2);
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
    EXPECT_GT(encode({.size = {112, 64}, .qp = qp}, patches, 4).luma_psnr, 38);
  }
}

TEST_P(Conformance, AThousandFramesDoNotDrift) {
  const int frames = endurance_frames() / 10;
  const Encoded result = encode({.size = {80, 48}, .qp = 30, .gop = 1000}, street(), frames);
  EXPECT_EQ(result.keys, std::vector{0});
  EXPECT_GT(result.luma_psnr, 33);
}

TEST_P(Conformance, KeyFramesComeOnScheduleAndOnDemand) {
  const auto demand = [](Encoder&, int frame) { return frame == 7 || frame == 8; };
  EXPECT_EQ(encode({.size = {48, 32}, .gop = 5}, street(), 20, demand).keys,
            (std::vector{0, 5, 7, 8, 13, 18}));
}

TEST_P(Conformance, FastAndFractionalPansAreFollowed) {
  for (const auto& [x, y] : {std::pair{1, 3}, {-4 * 130 - 1, 0}, {37, 4 * 70 + 2}}) {
    const Encoded result = encode({.size = {800, 400}, .qp = 26}, pan(x, y), 3);
    // What comes into view is up to a fifth of the picture.
    EXPECT_LT(result.pictures[1].size(), result.pictures[0].size() / 3) << x << ", " << y;
  }
}

TEST_P(Conformance, ASmoothSurfaceIsSkippedInAPan) {
  // It is so faint that many vectors fit, and they must still come to agree.
  const Scene faint = [hills = pan(-4 * 24, 0)](int plane, int x, int y, int frame) {
    return 112 + hills(plane, x, y, frame) / 4;
  };
  const Encoded result = encode({.size = {640, 320}, .qp = 34}, faint, 8);
  constexpr size_t macroblocks = 4 * 40 * 20;
  EXPECT_LT(8 * result.bytes(4, 8), 3 * macroblocks);
}

INSTANTIATE_IN_EVERY_VARIANT(Conformance);

TEST(H264Gpu, EncodersSideBySideAllGiveTheBytesOfTheCpu) {
  NEED_GPU();
  for (const Settings& settings :
       {Settings{.size = {354, 290}, .qp = 18},
        Settings{.size = {354, 290}, .bitrate = 400'000, .gop = 9},
        Settings{.size = {354, 290}, .qp = 18, .parameters = fast_preset},
        Settings{.size = {354, 290}, .bitrate = 400'000, .gop = 9, .parameters = fast_preset}}) {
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
  for (const Parameters& parameters : {fast_preset, balanced_preset}) {
    const auto psnr = [&](Size size, int qp, const Scene& scene) {
      return encode_and_verify({.size = size, .qp = qp, .parameters = parameters}, &open_gpu(0),
                               scene, 3)
          .luma_psnr;
    };
    EXPECT_GT(psnr({8192, 4320}, 30, street()), 33);
    EXPECT_GT(psnr({2064, 1544}, 0, speckles(1)), 80);
    EXPECT_GT(psnr({2064, 1544}, 22, noise()), 38);
  }
}

TEST(H264Packets, CarryTheirFramesIdentityAndOutliveTheEncoder) {
  constexpr int frames = 20;
  std::vector<Packet> packets;
  std::vector<std::vector<uint8_t>> copies;
  {
    Encoder encoder({.size = {32, 32}, .gop = 7}, nullptr);
    const auto collect = [&] {
      const Packet& packet = packets.emplace_back(encoder.collect());
      copies.emplace_back(packet.bytes.begin(), packet.bytes.end());
    };
    for (int i = 0; i < frames; ++i) {
      if (encoder.full()) collect();
      encoder.submit(draw({32, 32}, street(), i), {.identity = {.index = 100 + i}, .pts = 40 * i});
    }
    while (!encoder.empty()) collect();
  }
  ASSERT_EQ(std::ssize(packets), frames);
  for (int i = 0; i < frames; ++i) {
    EXPECT_EQ(packets[i].props.identity.index, 100 + i);
    EXPECT_EQ(packets[i].props.pts, 40 * i);
    EXPECT_EQ(packets[i].key, i % 7 == 0);
    EXPECT_TRUE(std::ranges::equal(packets[i].bytes, copies[i])) << i;
  }
}

TEST(H264Sizes, BeyondTheLimitsAreRefused) {
  EXPECT_FAULT(argument, "14x16 is outside", Encoder({.size = {14, 16}}, nullptr));
  EXPECT_FAULT(argument, "8192x4400 is outside", Encoder({.size = {8192, 4400}}, nullptr));
}

}  // namespace
}  // namespace fl::h264
