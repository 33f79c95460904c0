// Each tool can be switched alone. Every encoding here is also decoded by FFmpeg.

#include "codec/common/encoding.hpp"
#include "codec/h264/coder.hpp"
#include "support/failures.hpp"

namespace fl::h264 {
namespace {

using namespace testing_support;

struct Change {
  const char* name;
  void (*apply)(Parameters&);
};

constexpr std::array<Change, 13> changes{{
    {"mv_decision",
     [](Parameters& p) {
       p.mv_decision = p.mv_decision == MvDecisionBy::sad ? MvDecisionBy::satd : MvDecisionBy::sad;
     }},
    {"smoothing_sweeps", [](Parameters& p) { ++p.smoothing_sweeps; }},
    {"transform_4x4", [](Parameters& p) { p.transform_4x4 = !p.transform_4x4; }},
    {"intra8x8_in_p", [](Parameters& p) { p.intra8x8_in_p = !p.intra8x8_in_p; }},
    {"qpel_refinements", [](Parameters& p) { p.qpel_refinements = 0; }},
    {"intra_margin", [](Parameters& p) { p.intra_margin = 0; }},
    {"keep_mv", [](Parameters& p) { p.keep_mv = Parameters::max_early_skip; }},
    {"good_match", [](Parameters& p) { p.good_match = Parameters::max_good_match; }},
    {"early_skip", [](Parameters& p) { p.early_skip = Parameters::max_early_skip; }},
    {"free_intra_depth",
     [](Parameters& p) { p.free_intra_depth = p.free_intra_depth > 0 ? 0 : 99; }},
    {"settling_sweeps", [](Parameters& p) { p.settling_sweeps = 0; }},
    {"settling_candidates",
     [](Parameters& p) { p.settling_candidates = 8 - p.settling_candidates; }},
    {"slice_bits", [](Parameters& p) { p.slice_bits = 1; }},
}};

/// It gives every tool some work: objects that move apart, and then a cut, above a dim floor that
/// slides too faintly to need a search.
Scene street_then_cut() {
  const Scene above = cut_at(3, street(), [hills = pan(3, 1)](int plane, int x, int y, int frame) {
    return hills(plane, x / 2 + 500, y / 2, frame);
  });
  return [above, floor = pan(6, 0)](int plane, int x, int y, int frame) {
    const bool is_floor = y >= (plane == 0 ? 64 : 32);
    return is_floor ? 100 + floor(plane, x, y, frame) / 6 : above(plane, x, y, frame);
  };
}

class Tools : public InEveryVariant {};

TEST_P(Tools, EachAloneChangesTheStreamAndKeepsItConformant) {
  for (const Change& change : changes) {
    bool matters = false;
    for (const int qp : {8, 26, 44}) {
      SCOPED_TRACE(std::string(change.name) + " at QP " + std::to_string(qp));
      const Settings settings{.size = {146, 82}, .qp = qp};
      Parameters parameters = parameters_of(GetParam().preset);
      const Encoded unchanged =
          encode_and_verify(new_coder(settings, parameters), gpu(), street_then_cut(), 5);
      change.apply(parameters);
      const Encoded changed =
          encode_and_verify(new_coder(settings, parameters), gpu(), street_then_cut(), 5);
      matters |= changed.pictures != unchanged.pictures;
      EXPECT_NEAR(changed.luma_psnr, unchanged.luma_psnr, 1.5);
    }
    EXPECT_TRUE(matters) << change.name;
  }
}

INSTANTIATE_FOR(H264, Codec::h264, Tools);

TEST(H264Parameters, CombinationsOfToolsAreConformant) {
  for (unsigned chosen = 0; chosen < 1U << changes.size(); chosen += 7) {
    SCOPED_TRACE(chosen);
    const Settings settings{.size = {80, 64}, .qp = static_cast<int>(chosen % 37)};
    Parameters parameters = balanced_preset;
    for (size_t i = 0; i < changes.size(); ++i) {
      if (chosen >> i & 1) changes.at(i).apply(parameters);
    }
    EXPECT_GT(
        encode_and_verify(new_coder(settings, parameters), nullptr, street_then_cut(), 4).luma_psnr,
        29);
  }
}

TEST(H264Parameters, NumbersOutOfRangeAreRefused) {
  const Settings settings{.size = {16, 16}};
  Parameters parameters = balanced_preset;
  parameters.qpel_refinements = 3;
  EXPECT_FAULT(argument, "qpel_refinements must be from 0 to 2, not 3",
               new_coder(settings, parameters));
  parameters = fast_preset;
  parameters.intra_margin = -1;
  EXPECT_FAULT(argument, "intra_margin must be from 0 to 64, not -1",
               new_coder(settings, parameters));
}

}  // namespace
}  // namespace fl::h264
