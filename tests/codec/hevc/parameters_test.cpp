// Each tool can be switched alone. Every encoding here is also decoded by FFmpeg.

#include "codec/common/encoding.hpp"
#include "codec/hevc/coder.hpp"
#include "support/failures.hpp"

namespace fl::hevc {
namespace {

using namespace testing_support;

constexpr std::array<std::pair<const char*, void (*)(Parameters&)>, 6> changes{{
    {"search_cells", [](Parameters& p) { p.search_cells = false; }},
    {"sweeps", [](Parameters& p) { p.sweeps = 1; }},
    {"intra_margin", [](Parameters& p) { p.intra_margin = 0; }},
    {"intra8x8_in_p", [](Parameters& p) { p.intra8x8_in_p = false; }},
    {"free_intra_depth", [](Parameters& p) { p.free_intra_depth = 0; }},
    {"sao", [](Parameters& p) { p.sao = false; }},
}};

Encoded encode(const Parameters& parameters, int qp) {
  return encode_and_verify(
      new_coder({.size = {146, 82}, .qp = qp, .codec = Codec::hevc}, parameters), nullptr, street(),
      4);
}

TEST(HevcParameters, EachToolAloneChangesTheStreamAndKeepsItConformant) {
  const Encoded unchanged = encode(balanced_preset, 12);
  for (const auto& [name, apply] : changes) {
    Parameters parameters = balanced_preset;
    apply(parameters);
    const Encoded changed = encode(parameters, 12);
    EXPECT_TRUE(changed.pictures != unchanged.pictures) << name;
    EXPECT_NEAR(changed.luma_psnr, unchanged.luma_psnr, 1) << name;
  }
}

TEST(HevcParameters, CombinationsOfToolsAreConformant) {
  for (unsigned chosen = 0; chosen < 1U << changes.size(); chosen += 5) {
    Parameters parameters = balanced_preset;
    for (size_t i = 0; i < changes.size(); ++i) {
      if (chosen >> i & 1) changes.at(i).second(parameters);
    }
    EXPECT_GT(encode(parameters, static_cast<int>(chosen % 37)).luma_psnr, 29) << chosen;
  }
}

TEST(HevcParameters, NumbersOutOfRangeAreRefused) {
  Parameters parameters = fast_preset;
  parameters.sweeps = 0;
  EXPECT_FAULT(argument, "sweeps must be from 1 to 4, not 0",
               new_coder({.size = {16, 16}}, parameters));
}

}  // namespace
}  // namespace fl::hevc
