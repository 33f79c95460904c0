// Each tool can be switched alone. Every encoding here is also decoded by FFmpeg.

#include "codec/h264/scenes.hpp"
#include "support/failures.hpp"

namespace fl::h264 {
namespace {

using namespace testing_support;

struct Change {
  const char* name;
  void (*apply)(Parameters&);
};

constexpr std::array<Change, 7> changes{{
    {"entropy_coding",
     [](Parameters& p) {
       p.entropy_coding = p.cabac() ? EntropyCoding::cavlc : EntropyCoding::cabac;
     }},
    {"motion_search",
     [](Parameters& p) {
       p.motion_search =
           p.motion_search == MotionSearch::square ? MotionSearch::diamond : MotionSearch::square;
     }},
    {"mv_smoothing", [](Parameters& p) { p.mv_smoothing = !p.mv_smoothing; }},
    {"inter_partitions", [](Parameters& p) { p.inter_partitions = !p.inter_partitions; }},
    {"intra8x8_at_cuts", [](Parameters& p) { p.intra8x8_at_cuts = !p.intra8x8_at_cuts; }},
    {"qpel_refinements", [](Parameters& p) { p.qpel_refinements = 0; }},
    {"intra_grid_penalty",
     [](Parameters& p) { p.intra_grid_penalty = Parameters::max_intra_grid_penalty; }},
}};

/// It gives every tool some work: objects that move apart, and then a cut.
Scene street_then_cut() {
  return cut_at(3, street(), [hills = pan(3, 1)](int plane, int x, int y, int frame) {
    return hills(plane, x / 2 + 500, y / 2, frame);
  });
}

class Tools : public InEveryVariant {};

TEST_P(Tools, EachAloneChangesTheStreamAndKeepsItConformant) {
  for (const int qp : {8, 26}) {
    const Settings preset{
        .size = {146, 82}, .qp = qp, .parameters = parameters_of(GetParam().preset)};
    const Encoded unchanged = encode_and_verify(preset, gpu(), street_then_cut(), 5);
    for (const Change& change : changes) {
      SCOPED_TRACE(std::string(change.name) + " at QP " + std::to_string(qp));
      Settings settings = preset;
      change.apply(settings.parameters);
      const Encoded changed = encode_and_verify(settings, gpu(), street_then_cut(), 5);
      EXPECT_TRUE(changed.pictures != unchanged.pictures);
      EXPECT_NEAR(changed.luma_psnr, unchanged.luma_psnr, 1.5);
    }
  }
}

INSTANTIATE_IN_EVERY_VARIANT(Tools);

TEST(H264Parameters, EveryCombinationOfToolsIsConformant) {
  for (unsigned chosen = 0; chosen < 1U << changes.size(); ++chosen) {
    SCOPED_TRACE(chosen);
    Settings settings{.size = {80, 64}, .qp = static_cast<int>(chosen % 37)};
    for (size_t i = 0; i < changes.size(); ++i) {
      if (chosen >> i & 1) changes.at(i).apply(settings.parameters);
    }
    EXPECT_GT(encode_and_verify(settings, nullptr, street_then_cut(), 4).luma_psnr, 29);
  }
}

TEST(H264Parameters, NumbersOutOfRangeAreRefused) {
  Settings settings{.size = {16, 16}};
  settings.parameters.qpel_refinements = 3;
  EXPECT_FAULT(argument, "qpel_refinements must be from 0 to 2, not 3", Encoder(settings, nullptr));
  settings.parameters = fast_preset;
  settings.parameters.intra_grid_penalty = 1;
  EXPECT_FAULT(argument, "intra_grid_penalty must be from 2 to 16, not 1",
               Encoder(settings, nullptr));
}

}  // namespace
}  // namespace fl::h264
