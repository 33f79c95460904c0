// Every encoding here is also decoded by FFmpeg and compared with the encoder's own pictures.

#include <algorithm>
#include <future>

#include "codec/common/encoding.hpp"
#include "support/failures.hpp"

namespace fl::codec {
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
      EXPECT_LT(result.pictures.back().size(), 24U);  // Every block is skipped.
    }
  }
}

TEST_P(Conformance, RawBlocksAreExactAndTheirZerosAreEscaped) {
  const Encoded result = encode({.size = {64, 48}, .qp = 0}, speckles(1), 2);
  EXPECT_GT(result.luma_psnr, 80);
  const std::array<uint8_t, 4> escaped{0, 0, 3, 0};
  const std::vector<uint8_t>& picture = result.pictures[1];
  EXPECT_TRUE(std::search(picture.begin(), picture.end(), escaped.begin(), escaped.end()) !=
              picture.end());
}

TEST_P(Conformance, RawBlocksMayBorderOnOthers) {
  const Scene patches = [loud = noise(), calm = street()](int plane, int x, int y, int frame) {
    const int side = plane == 0 ? 16 : 8;
    return ((x / side + 2 * (y / side) + frame) % 3 == 0 ? loud : calm)(plane, x, y, frame);
  };
  for (const int qp : {4, 12, 17, 20}) {
    EXPECT_GT(encode({.size = {112, 64}, .qp = qp}, patches, 4).luma_psnr, 38);
  }
}

TEST_P(Conformance, NoPictureIsLargerThanItsQpIsTakenToAllow) {
  constexpr Size size{96, 64};
  const auto standard = GetParam().codec == Codec::hevc ? VideoStandard::hevc : VideoStandard::h264;
  for (int qp = 0; qp <= 51; ++qp) {
    for (const std::vector<uint8_t>& picture :
         encode({.size = size, .qp = qp}, speckles(1), 2).pictures)
      EXPECT_LT(8 * std::ssize(picture), worst_picture_bits(standard, size, qp)) << qp;
  }
}

TEST_P(Conformance, AThousandFramesDoNotDrift) {
  const int frames = endurance_frames() / 10;
  const Encoded result = encode({.size = {80, 48}, .qp = 30, .gop = 1000}, street(), frames);
  EXPECT_EQ(result.keys, std::vector{0});
  EXPECT_GT(result.luma_psnr, 33);
}

TEST_P(Conformance, KeyFramesComeOnScheduleAndOnDemand) {
  const auto demand = [](Encoder&, int frame) { return Request{.key = frame == 7 || frame == 8}; };
  EXPECT_EQ(encode({.size = {48, 32}, .gop = 5}, street(), 20, demand).keys,
            (std::vector{0, 5, 7, 8, 13, 18}));
}

TEST_P(Conformance, NoKeyFrameNeedFollowRepeats) {
  const auto with_repeats = [](Encoder&, int frame) {
    return Request{.repeats_before = frame == 3 ? 300 : frame % 3};
  };
  const Encoded result = encode({.size = {134, 70}, .gop = 7}, street(), 12, with_repeats);
  EXPECT_EQ(result.keys, (std::vector{0, 7}));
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

INSTANTIATE_FOR_BOTH_CODECS(Conformance);

class OnAGpu : public InEveryVariant {};

TEST_P(OnAGpu, EncodersSideBySideAllGiveTheBytesOfTheCpu) {
  for (const Settings& settings : {Settings{.size = {354, 290}, .qp = 18},
                                   Settings{.size = {354, 290}, .bitrate = 400'000, .gop = 9}}) {
    const auto on = [settings = of_variant(settings),
                     scene = deepened(street(), GetParam().depth)](Gpu* gpu) {
      return encode_and_verify(coder_for(settings), gpu, scene, 20).pictures;
    };
    std::vector<std::future<std::vector<std::vector<uint8_t>>>> runs(4);
    for (auto& run : runs) run = std::async(std::launch::async, on, gpu());
    const auto expected = on(nullptr);
    for (auto& run : runs) EXPECT_TRUE(run.get() == expected);
  }
}

TEST_P(OnAGpu, LargePictures) {
  if (launches_may_block()) GTEST_SKIP();
  EXPECT_GT(encode({.size = {8192, 4320}, .qp = 30}, street(), 3).luma_psnr, 33);
  // No level of HEVC allows a first picture of noise at such QPs.
  const auto psnr_of = [](const Scene& loud, int qp) {
    return encode({.size = {2064, 1544}, .qp = qp, .gop = 2}, cut_at(1, flat(128, 128), loud), 3)
        .luma_psnr;
  };
  EXPECT_GT(psnr_of(speckles(1), 0), 80);
  EXPECT_GT(psnr_of(noise(), 22), 39);
}

INSTANTIATE_TEST_SUITE_P(H264, OnAGpu, testing::ValuesIn(gpu_variants(Codec::h264)),
                         name_of_variant);
INSTANTIATE_TEST_SUITE_P(Hevc, OnAGpu, testing::ValuesIn(gpu_variants(Codec::hevc)),
                         name_of_variant);

TEST(OwnEncoder, PacketsCarryTheirFramesIdentityAndOutliveTheEncoder) {
  constexpr int frames = 20;
  std::vector<Packet> packets;
  std::vector<std::vector<uint8_t>> copies;
  {
    Encoder encoder(coder_for({.size = {32, 32}, .gop = 7}), nullptr);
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

TEST(OwnEncoder, SizesBeyondTheLimitsAreRefused) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    EXPECT_FAULT(argument, "14x16 is outside", coder_for({.size = {14, 16}, .codec = codec}));
    EXPECT_FAULT(argument, "8192x4400 is outside",
                 coder_for({.size = {8192, 4400}, .codec = codec}));
  }
}

}  // namespace
}  // namespace fl::codec
