// The GPU runs tasks, warps and items in no fixed order, so no pass may depend on one.

#include "codec/common/encoding.hpp"
#include "codec/common/reversed_stages.hpp"
#include "codec/h264/coder.hpp"
#include "codec/hevc/coder.hpp"

namespace fl::codec {
namespace {

using namespace testing_support;

class Order : public InEveryVariant {
 protected:
  static void expect_the_same_in_reverse(const Settings& wanted, const Scene& scene, int frames) {
    const Settings settings = of_variant(wanted);
    auto coder =
        settings.codec == Codec::hevc
            ? hevc::new_coder(settings, hevc::parameters_of(settings.preset), hevc::run_reversed)
            : h264::new_coder(settings, h264::parameters_of(settings.preset), h264::run_reversed);
    const Encoded forward = encode(settings, scene, frames);
    const Encoded reversed =
        encode_and_verify(std::move(coder), nullptr, deepened(scene, settings.depth), frames);
    for (int i = 0; i < frames; ++i)
      ASSERT_TRUE(reversed.pictures[i] == forward.pictures[i]) << "picture " << i;
  }
};

TEST_P(Order, DoesNotMatterInIdrAndPPictures) {
  // This size has several slices or wavefronts, deblocking windows and batches of CABAC.
  for (const int qp : {10, 30}) {
    SCOPED_TRACE(qp);
    expect_the_same_in_reverse({.size = {210, 178}, .qp = qp, .gop = 4},
                               cut_at(3, street(), pan(-90, 7)), 6);
  }
}

TEST_P(Order, DoesNotMatterAmongPcmBlocks) {
  expect_the_same_in_reverse({.size = {80, 64}, .qp = GetParam().codec == Codec::hevc ? 4 : 17},
                             cut_at(2, noise(), street()), 4);
}

TEST_P(Order, DoesNotMatterWithABitrate) {
  for (const int bitrate : {40'000, 400'000}) {
    SCOPED_TRACE(bitrate);
    expect_the_same_in_reverse({.size = {96, 64}, .bitrate = bitrate, .gop = 9},
                               cut_at(5, street(), noise()), 12);
  }
}

TEST_P(Order, DoesNotMatterWhenStarvedOfBits) {
  expect_the_same_in_reverse({.size = {66, 50}, .bitrate = 2000, .gop = 9}, pan(-37, 6), 14);
}

TEST_P(Order, DoesNotMatterUnderTheVbvCap) {
  expect_the_same_in_reverse(
      {.size = {64, 48}, .rate = {172'800, 1}, .qp = 22, .default_quality = true},
      cut_at(2, street(), noise()), 10);
}

INSTANTIATE_TEST_SUITE_P(H264, Order, testing::ValuesIn(cpu_variants(Codec::h264)),
                         name_of_variant);
INSTANTIATE_TEST_SUITE_P(Hevc, Order, testing::ValuesIn(cpu_variants(Codec::hevc)),
                         name_of_variant);

}  // namespace
}  // namespace fl::codec
