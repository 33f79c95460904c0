#include "h264/scenes.hpp"

namespace fl::h264 {
namespace {

using namespace testing_support;

class Bitrate : public OnEitherSide {
 protected:
  void SetUp() override {
    OnEitherSide::SetUp();
    if (launches_may_block()) GTEST_SKIP();
  }

  /// Every three seconds that lie between two frames.
  static void expect_held(const Encoded& result, int fps, int first, int end, double bitrate) {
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
};

TEST_P(Bitrate, HoldsThroughCutsAndNoise) {
  for (const auto& [fps, bitrate] : {std::pair{25, 60'000}, {30, 400'000}, {100, 500'000}}) {
    const std::array scenes{street(), noise(), pan(3, 1), speckles(8), pan(-40, 9), street()};
    const Scene film = [&, cut = fps * 9 / 10](int plane, int x, int y, int frame) {
      return scenes[frame / cut % scenes.size()](plane, x, y, frame);
    };
    const Settings settings{
        .size = {128, 80}, .rate = {fps, 1}, .bitrate = bitrate, .gop = 2 * fps};
    expect_held(encode_and_verify(settings, gpu(), film, 6 * fps), fps, 0, 6 * fps, bitrate);
  }
}

TEST_P(Bitrate, HoldsWhenEveryFrameIsAKeyFrame) {
  const Settings settings{.size = {128, 80}, .bitrate = 300'000, .gop = 1};
  expect_held(encode_and_verify(settings, gpu(), street(), 120), 30, 0, 120, 300'000);
}

TEST_P(Bitrate, ChangesWhileRunning) {
  constexpr std::array<int64_t, 3> rates{400'000, 60'000, 250'000};
  const auto steer = [&](Encoder& encoder, int frame) {
    encoder.set_bitrate(rates.at(frame / 100));
    return false;
  };
  const Encoded result = encode_and_verify({.size = {128, 80}, .bitrate = rates[0], .gop = 60},
                                           gpu(), street(), 300, steer);
  for (int i = 0; i < 3; ++i)
    expect_held(result, 30, 100 * i, 100 * (i + 1), static_cast<double>(rates.at(i)));
}

INSTANTIATE_ON_EITHER_SIDE(Bitrate);

}  // namespace
}  // namespace fl::h264
