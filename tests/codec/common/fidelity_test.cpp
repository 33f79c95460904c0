// What PSNR over a whole clip would hide: small things, and changes from frame to frame.

#include <algorithm>
#include <cmath>

#include "codec/common/encoding.hpp"
#include "codec/common/rate_control.hpp"

namespace fl::codec {
namespace {

using namespace testing_support;

constexpr Size size{160, 96};

/// About a sigma of 1.5.
int sensor_noise(int plane, int x, int y, int frame) {
  static const Scene random = noise();
  return (random(plane, x, y, frame) + random(plane, x + 999, y, frame) + 35) / 70 - 4;
}

class Fidelity : public InEveryVariant {
 protected:
  using Luma = std::vector<double>;

  /// Each picture as a decoder will show it, in levels of 8 bits.
  static std::vector<Luma> shown(const Settings& settings, const Scene& scene, int frames) {
    const double scale = 255.0 / ((1 << GetParam().depth) - 1);
    std::vector<Luma> pictures;
    for (const Samples& picture : encode(settings, scene, frames).shown) {
      pictures.emplace_back(picture.begin(),
                            picture.begin() + settings.size.width * settings.size.height);
      for (double& sample : pictures.back()) sample *= scale;
    }
    return pictures;
  }

  static double psnr(const Luma& picture, const Scene& scene, int frame) {
    double error = 0;
    for (int i = 0; i < std::ssize(picture); ++i)
      error += std::pow(picture[i] - scene(0, i % size.width, i / size.width, frame), 2);
    return 10 * std::log10(255.0 * 255 * size.width * size.height / error);
  }
};

/// It has a sixteenth of a macroblock's area, and is 5% darker than a background that never moves.
TEST_P(Fidelity, AFaintInsectIsNeitherLostNorLeftBehind) {
  constexpr int side = 4;
  constexpr int contrast = 12;
  constexpr int frames = 40;
  const Scene background = pan(0, 0);
  for (const std::pair<int, int>& variant : {std::pair{1, 1}, {3, 1}, {1, 2}, {3, 2}}) {
    const int step = variant.first;
    const int gain = variant.second;  // Of the noise.
    SCOPED_TRACE(testing::PrintToString(variant));
    const auto corner = [=](int frame) { return std::pair{10 + step * frame, 20 + frame / 2}; };
    const Scene scene = [&](int plane, int x, int y, int frame) {
      const auto [left, top] = corner(frame);
      const bool covered = plane == 0 && x >= left && x < left + side && y >= top && y < top + side;
      return background(plane, x, y, 0) + gain * sensor_noise(plane, x, y, frame) -
             covered * contrast;
    };
    const std::vector<Luma> pictures = shown({.size = size, .qp = 22}, scene, frames);

    // How much of the insect one frame shows at the place that it has in another.
    const auto seen = [&](int frame, int frame_of_place) {
      const auto [left, top] = corner(frame_of_place);
      double sum = 0;
      for (int y = top; y < top + side; ++y) {
        for (int x = left; x < left + side; ++x)
          sum += background(0, x, y, 0) - pictures[frame][y * size.width + x];
      }
      return sum / (side * side * contrast);
    };
    constexpr int lag = 6;
    double here = 0;
    double behind = 0;
    for (int frame = lag; frame < frames; ++frame) {
      EXPECT_GT(seen(frame, frame), 0.25) << "frame " << frame;
      here += seen(frame, frame) / (frames - lag);
      behind += seen(frame, frame - lag) / (frames - lag);
    }
    EXPECT_GT(here, 0.75);
    EXPECT_LT(behind, 0.15);
  }
}

TEST_P(Fidelity, TheCascadeDoesNotPulse) {
  for (const int speed : {0, 5}) {
    const Scene scene = [hills = pan(speed, speed / 2)](int plane, int x, int y, int frame) {
      return hills(plane, x, y, frame) + sensor_noise(plane, x, y, frame);
    };
    for (const int qp : {22, 32}) {
      const std::vector<Luma> pictures = shown({.size = size, .qp = qp}, scene, 26);
      double most = 0;
      for (int frame = 5; frame < std::ssize(pictures); ++frame) {
        const double step =
            psnr(pictures[frame], scene, frame) - psnr(pictures[frame - 1], scene, frame - 1);
        most = std::max(most, std::abs(step));
      }
      EXPECT_LT(most, speed == 0 ? 0.5 : 1.5) << "dB, at speed " << speed << " and QP " << qp;
    }
  }
}

TEST_P(Fidelity, GrainNearTheQuantisersThresholdDoesNotPulse) {
  const Scene ground = [](int plane, int x, int y, int) {
    return plane == 0 ? 90 + (x + y) / 8 : 128;
  };
  for (const int amplitude : {4, 5, 6, 7}) {  // Sigmas of 2.6 to 4.3.
    const Scene scene = [&, random = noise()](int plane, int x, int y, int frame) {
      const int grain = random(0, x, y, frame) * (2 * amplitude + 1) / 256 - amplitude;
      return ground(plane, x, y, frame) + (plane == 0 ? grain : 0);
    };
    const std::vector<Luma> pictures = shown({.size = size, .qp = 22, .gop = 20}, scene, 24);
    std::vector<double> grains;
    for (const Luma& picture : std::span(pictures).subspan(10))
      grains.push_back(255 / std::pow(10, psnr(picture, ground, 0) / 20));
    SCOPED_TRACE(testing::PrintToString(grains));
    EXPECT_NEAR(grains[10], grains[9], 1) << "levels, at the key picture";
    grains.erase(grains.begin() + 10);
    const double most = GetParam().codec == Codec::hevc ? 0.5 : 0.35;
    EXPECT_LT(std::ranges::max(grains) - std::ranges::min(grains), most) << "levels";
  }
}

INSTANTIATE_FOR_BOTH_CODECS(Fidelity);

TEST(Cascade, KeepsEveryPictureNearTheQpThatWasAskedFor) {
  const std::array<int64_t, max_rc_qp + 1> model{};
  for (int qp = 0; qp <= max_qp; ++qp) {
    RateState state{};
    for (int number = 0; number < 60; ++number) {
      RateInput input{};
      input.number = number;
      input.since_key = number % 25;
      input.key = input.since_key == 0;
      input.qp = qp;
      input.budget = 1;
      input.settled_number = -1;
      const int chosen = RateControl(input, 1, model.data(), model.data(), state).decide(0).rc_qp;
      EXPECT_GE(chosen, std::max(qp - (input.key ? 5 : 1), 0)) << number;
      EXPECT_LE(chosen, std::min(qp + (input.key ? 0 : 3), max_qp)) << number;
    }
  }
}

}  // namespace
}  // namespace fl::codec
