#include "codec/ffv1/model.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "codec/ffv1/crc.hpp"
#include "codec/ffv1/slices.hpp"

namespace fl::ffv1 {
namespace {

/// The most that a bin costs in any range that the coder can have.
double worst_bits(int state, bool one) {
  double worst = 1;
  for (int range = 0x100; range < 0x400; ++range) {  // Larger ranges round less.
    const int of_one = range * state >> 8;
    worst = std::max(worst, 1.0 * range / (one ? of_one : range - of_one));
  }
  return std::log2(worst);
}

/// The longest path through the states, less the allowance for each bin. The buffers' size rests on
/// there being one: no cycle may cost more than it is allowed.
TEST(Ffv1Model, NoRunOfBinsCostsMoreThanTheBuffersAllow) {
  const Transitions next = model_for(8).transitions;
  std::array<std::array<double, 256>, 2> excess{};
  for (int state = 1; state < 256; ++state) {
    for (const bool one : {false, true}) {
      ASSERT_NE(next[one][state], 0);
      excess[one][state] = worst_bits(state, one) - most_sixteenths_a_bin / 16.0;
    }
  }
  std::array<double, 256> longest{};
  bool grew = true;
  for (int round = 0; grew && round <= 256; ++round) {
    grew = false;
    for (int state = 1; state < 256; ++state) {
      for (const bool one : {false, true}) {
        const double path = excess[one][state] + longest[next[one][state]];
        grew |= path > longest[state];
        longest[state] = std::max(longest[state], path);
      }
    }
  }
  EXPECT_FALSE(grew);
  EXPECT_LE(*std::ranges::max_element(longest), most_bits_to_adapt);
}

TEST(Ffv1Model, TheSetsRunFromQuietToNoisy) {
  for (int bits = 8; bits <= 16; ++bits) {
    const Model model = model_for(bits);
    EXPECT_TRUE(std::ranges::is_sorted(model.sets, {}, &TableSet::activity)) << bits;
    for (const TableSet& set : model.sets) {
      EXPECT_GE(set.threshold, 1);
      EXPECT_LE(set.threshold, 127);
    }
  }
}

TEST(Ffv1Crc, PiecesAddUpToTheCatalogueValue) {
  const auto of = [](std::string_view text) {
    uint32_t sum = 0;
    for (const char letter : text) sum = crc::after_byte(sum, letter);
    return sum;
  };
  // CRC-32/CKSUM, without its final inversion.
  EXPECT_EQ(of("123456789"), ~0x765e7680U);
  EXPECT_EQ(crc::after_zeros(of("1234"), 5) ^ of("56789"), ~0x765e7680U);
}

TEST(Ffv1RangeCoder, ACarryCrossesARunOfFullBytes) {
  const std::array<Digit, 6> digits{0x12, 0xff, 0xff, 0xff, 0x101, 0xff};
  std::array<uint8_t, 6> bytes{};
  for (int first = 0; first < 6; first += 2) {
    resolve_carries(digits.data(), first, first + 2, 6, &bytes.at(first));
  }
  EXPECT_EQ(bytes, (std::array<uint8_t, 6>{0x13, 0, 0, 0, 1, 0xff}));
}

TEST(Ffv1Slicing, EveryShapeGetsAGridThatDecodersTake) {
  for (const int width : {1, 2, 45, 353, 2064, 9344, 32768}) {
    for (const int height : {1, 3, 46, 289, 1544, 7000}) {
      const Slicing slicing = slicing_of({&find_format("gray8"), {width, height}});
      EXPECT_LE(slicing.count(), max_slices);
      EXPECT_LE(slicing.columns, width);
      EXPECT_LE(slicing.rows, height);
      EXPECT_GE(slicing.count(), width * height > 352 * 288 ? 4 : 1);
    }
  }
}

}  // namespace
}  // namespace fl::ffv1
