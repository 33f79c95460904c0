#include "codec/annex_b.hpp"
#include "codec/common/encoding.hpp"

namespace fl::codec {
namespace {

using namespace testing_support;

/// Every three seconds that lie between two frames.
void expect_held(const Encoded& result, int fps, int first, int end, double bitrate) {
  double least = bitrate;
  double most = bitrate;
  for (int start = first; start + 3 * fps <= end; ++start) {
    const double rate = 8.0 * static_cast<double>(result.bytes(start, start + 3 * fps)) / 3;
    least = std::min(least, rate);
    most = std::max(most, rate);
  }
  EXPECT_GT(least / bitrate, 0.95) << bitrate;
  EXPECT_LT(most / bitrate, 1.05) << bitrate;
}

/// Cuts between calm scenes and the worst kinds of noise.
Scene film(int frames_per_scene) {
  const std::array scenes{street(), noise(), pan(3, 1), speckles(2), pan(-41, 9), street()};
  return [=](int plane, int x, int y, int frame) {
    return scenes[frame / frames_per_scene % scenes.size()](plane, x, y, frame);
  };
}

class Bitrate : public InEveryVariant {
 protected:
  void SetUp() override {
    InEveryVariant::SetUp();
    if (launches_may_block()) GTEST_SKIP();
    if (!GetParam().on_gpu && GetParam().depth > 8)
      GTEST_SKIP() << "Its trials are slow on the CPU.";
  }
};

TEST_P(Bitrate, HoldsThroughCutsAndNoise) {
  for (const auto& [fps, bitrate] : {std::pair{25, 60'000}, {30, 400'000}, {100, 500'000}}) {
    if (fps > 30 && !gpu()) continue;  // It takes minutes under a sanitizer.
    const Settings settings{
        .size = {128, 80}, .rate = {fps, 1}, .bitrate = bitrate, .gop = 2 * fps};
    expect_held(encode(settings, film(fps * 9 / 10), 6 * fps), fps, 0, 6 * fps, bitrate);
  }
}

TEST_P(Bitrate, HoldsAtTheSizeOfAVideoCall) {
  if (!gpu()) GTEST_SKIP() << "It takes minutes on the CPU.";
  for (const int bitrate : {500'000, 8'000'000}) {
    expect_held(encode({.size = {640, 360}, .bitrate = bitrate, .gop = 60}, film(27), 180), 30, 0,
                180, bitrate);
  }
}

TEST_P(Bitrate, HoldsWhenEveryFrameIsAKeyFrame) {
  const Settings settings{.size = {128, 80}, .bitrate = 300'000, .gop = 1};
  expect_held(encode(settings, street(), 120), 30, 0, 120, 300'000);
}

TEST_P(Bitrate, ChangesWhileRunning) {
  constexpr std::array<int64_t, 3> rates{400'000, 60'000, 250'000};
  const auto steer = [&](Encoder& encoder, int frame) {
    encoder.set_bitrate(rates.at(frame / 100));
    return Request{};
  };
  const Encoded result =
      encode({.size = {128, 80}, .bitrate = rates[0], .gop = 60}, street(), 300, steer);
  for (int i = 0; i < 3; ++i)
    expect_held(result, 30, 100 * i, 100 * (i + 1), static_cast<double>(rates.at(i)));
}

TEST_P(Bitrate, RaisingItKeepsTheParameterSets) {
  const auto steer = [](Encoder& encoder, int frame) {
    if (frame == 2) encoder.set_bitrate(3'000'000);
    return Request{};
  };
  const Encoded result =
      encode({.size = {64, 48}, .bitrate = 50'000, .gop = 3}, street(), 4, steer);
  EXPECT_EQ(result.keys, (std::vector{0, 3}));
  const auto sets_of = [&](int picture) {
    const std::span sets = inspect(result.pictures[picture], GetParam().codec).parameter_sets;
    return std::vector(sets.begin(), sets.end());
  };
  EXPECT_FALSE(sets_of(0).empty());
  EXPECT_EQ(sets_of(3), sets_of(0));
}

INSTANTIATE_FOR_BOTH_CODECS(Bitrate);

}  // namespace
}  // namespace fl::codec
