// What the profiles and levels ask of a stream, and what 10 bits are for.

#include <set>

#include "codec/common/encoding.hpp"
#include "codec/hevc/namespace.hpp"

namespace fl::hevc {
namespace {

using namespace testing_support;

class HevcLimits : public InEveryVariant {};

/// A CTU may take 5/3 of the bits of its samples. With PCM it takes little more than they do.
TEST_P(HevcLimits, NoiseTakesNoMoreThanItsSamples) {
  const size_t raw = 64 * 96 * GetParam().depth / 8;
  for (int qp = 0; qp <= 24; qp += 2) {
    for (const Scene& scene : {noise(), speckles(1), speckles(2), speckles(8)}) {
      for (const std::vector<uint8_t>& picture :
           encode({.size = {64, 64}, .qp = qp}, scene, 2).pictures) {
        size_t bytes = picture.size();
        for (size_t i = 2; i < picture.size(); ++i)
          bytes -= picture[i] == 3 && !picture[i - 1] && !picture[i - 2];
        EXPECT_LT(bytes, raw * 6 / 5) << qp;
      }
    }
  }
}

/// So many small pictures a second that level 5.1 leaves each of them 3 bits a pixel at most.
TEST_P(HevcLimits, ACutToNoiseKeepsToMinCr) {
  const Settings settings{
      .size = {64, 64}, .rate = {130'560, 1}, .qp = 22, .gop = 6, .default_quality = true};
  const Vbv vbv = coder_for(of_variant(settings))->annex_a_level().vbv;
  ASSERT_EQ(vbv.picture_bits, 3 * 64 * 64);
  for (const Scene& loud : {noise(), speckles(1), speckles(2)}) {
    const Scene cuts = [&](int plane, int x, int y, int frame) {
      return frame / 4 % 2 == 0 ? 128 : loud(plane, x, y, frame);
    };
    const Encoded result = encode(settings, cuts, 16);
    for (int i = 0; i < 16; ++i)
      EXPECT_LE(8 * std::ssize(result.pictures[i]), vbv.picture_bits) << "picture " << i;
  }
}

INSTANTIATE_FOR(Hevc, Codec::hevc, HevcLimits);

TEST(HevcMain10, KeepsARampThatEightBitsWouldTurnToSteps) {
  constexpr Size size{512, 64};
  const Scene ramp = [](int plane, int x, int /*y*/, int frame) {
    return plane == 0 ? 400 + (x + 3 * frame) / 8 : 513;
  };
  const Encoded result = encode_and_verify(
      coder_for({.size = size, .qp = 22, .codec = Codec::hevc, .depth = 10}), nullptr, ramp, 6);
  // Rounding to 8 bits alone would give 58.4 dB, and 17 levels.
  EXPECT_GT(result.luma_psnr, 61);
  const Samples& last = result.shown.back();
  EXPECT_GT(std::set(last.begin(), last.begin() + size.width).size(), 50U);
}

}  // namespace
}  // namespace fl::hevc
