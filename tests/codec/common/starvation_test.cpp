// Bitrates that QP 51 cannot keep to.

#include "codec/common/starvation.hpp"

#include <vector>

#include "codec/common/blur_pass.hpp"
#include "codec/common/encoding.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::codec {
namespace {

using namespace testing_support;

class StarvedBitrate : public InEveryVariant {};

/// Two surfaces that shrink as they pass, so that no one mv serves, at two bits a macroblock. When
/// the mvs lose hold of them, the picture has under 15 dB and the rate is far exceeded.
TEST_P(StarvedBitrate, HoldsAndKeepsThePictureTogether) {
  if (launches_may_block()) GTEST_SKIP();
  if (!gpu() && GetParam().depth == 8 && GetParam().codec == Codec::hevc)
    GTEST_SKIP() << "It is slow on the CPU, where 10 bits stand for both depths.";
  const Scene scene = [upper = pan(-37, 6), lower = pan(13, -21)](int plane, int x, int y,
                                                                  int frame) {
    if (x < 64) return upper(plane, x, y, 0);
    return y < (plane == 0 ? 96 : 48) ? upper(plane, x + x * frame / 200, y, frame)
                                      : lower(plane, x, y + y * frame / 200, frame);
  };
  constexpr int bitrate = 14'000;
  const Encoded result = encode({.size = {320, 192}, .bitrate = bitrate, .gop = 60}, scene, 90);
  EXPECT_NEAR(8.0 * static_cast<double>(result.bytes()) / 3 / bitrate, 1, 0.05);
  EXPECT_GT(result.luma_psnr, 17);
}

INSTANTIATE_FOR_BOTH_CODECS(StarvedBitrate);

TEST(Starvation, BlursGraduallyAndOnlyWhileItMust) {
  Starvation starvation;
  const auto after = [&](int pictures, int rc_qp) {
    for (int i = 0; i < pictures; ++i) {
      const int before = starvation.relief().blur;
      starvation.add(rc_qp);
      EXPECT_LE(std::abs(starvation.relief().blur - before), Relief::max_blur / 8);
    }
    return std::pair{starvation.relief().starved, starvation.relief().blur};
  };
  EXPECT_EQ(after(100, Relief::highest_fed_qp), std::pair(false, 0));
  EXPECT_EQ(after(100, Relief::highest_fed_qp + 1), std::pair(true, 0));
  EXPECT_EQ(after(100, max_qp + 1), std::pair(true, 0));
  EXPECT_EQ(after(1000, max_rc_qp), std::pair(true, Relief::max_blur));
  EXPECT_EQ(after(25, 30), std::pair(false, 0));
}

TEST(BlurSource, RemovesDetailOnlyWhereThePictureChanges) {
  constexpr MbGrid grid{8, 2};
  constexpr int width = 16 * grid.mb_width;
  constexpr int height = 16 * grid.mb_height;
  std::vector<uint64_t> memory(1 << 14);
  for (const int blur : {16, 30, Relief::max_blur}) {
    Arena arena(reinterpret_cast<uint8_t*>(memory.data()));
    const PlaneView luma = take_plane(arena, width, height, 0);
    const PlaneView lowres = take_lowres(arena, grid);
    const PlaneView previous = take_lowres(arena, grid);
    ASSERT_LE(arena.used(), memory.size() * sizeof(uint64_t));
    // A fine chequer about 100. Its left half was lighter in the picture before.
    const auto sharp = [](int x, int y) { return (x + y) % 2 == 0 ? 60 : 140; };
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) *luma.at(x, y) = sharp(x, y);
    }
    for (int y = -8; y < height / 4 + 8; ++y) {
      for (int x = -8; x < width / 4 + 8; ++x) {
        *lowres.at(x, y) = 100;
        *previous.at(x, y) = x < width / 8 ? 110 : 100;
      }
    }
    compute::CpuRunner{}.run<BlurSource<uint8_t>>(
        BlurSource<uint8_t>::Args{grid, blur, lowres, previous, 8, luma});
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < 40; ++x) ASSERT_EQ(*luma.at(x, y), 100) << blur;
      for (int x = width - 40; x < width; ++x) ASSERT_EQ(*luma.at(x, y), sharp(x, y)) << blur;
    }
  }
}

}  // namespace
}  // namespace fl::codec
