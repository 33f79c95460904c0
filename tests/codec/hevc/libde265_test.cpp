// A second decoder, as FFmpeg forgives some faults.

#include <libde265/de265.h>

#include <cstring>

#include "codec/common/encoding.hpp"

namespace fl::hevc {
namespace {

using namespace testing_support;

Samples samples_of(const de265_image* image) {
  Samples all;
  for (int plane = 0; plane < 3; ++plane) {
    int pitch = 0;
    const uint8_t* row = de265_get_image_plane(image, plane, &pitch);
    const size_t bytes = de265_get_bits_per_pixel(image, plane) > 8 ? 2 : 1;
    for (int y = 0; y < de265_get_image_height(image, plane); ++y, row += pitch) {
      for (int x = 0; x < de265_get_image_width(image, plane); ++x)
        std::memcpy(&all.emplace_back(), row + bytes * x, bytes);
    }
  }
  return all;
}

/// It also checks each entry point against where the substream really starts.
std::vector<Samples> decode(const Encoded& encoded) {
  const std::unique_ptr<de265_decoder_context, decltype(&de265_free_decoder)> owner(
      de265_new_decoder(), de265_free_decoder);
  de265_decoder_context* const decoder = owner.get();
  for (const std::vector<uint8_t>& picture : encoded.pictures)
    EXPECT_EQ(
        de265_push_data(decoder, picture.data(), static_cast<int>(picture.size()), 0, nullptr),
        DE265_OK);
  de265_flush_data(decoder);
  std::vector<Samples> shown;
  for (int more = 1; more != 0;) {
    const de265_error error = de265_decode(decoder, &more);
    EXPECT_EQ(error, DE265_OK) << de265_get_error_text(error);
    while (const de265_image* const image = de265_get_next_picture(decoder))
      shown.push_back(samples_of(image));
  }
  const de265_error warning = de265_get_warning(decoder);
  EXPECT_EQ(warning, DE265_OK) << de265_get_error_text(warning);
  return shown;
}

class Libde265 : public InEveryVariant {};

TEST_P(Libde265, DecodesTheSameAndHasNoComplaint) {
  const Scene scene =
      cut_at(3, street(), cut_at(4, speckles(1), cut_at(6, pan(-37, 6), flat(255, 0))));
  for (const auto& [size, qp] : {std::pair{Size{146, 82}, 0},
                                 {{64, 130}, 13},
                                 {{202, 134}, 27},
                                 {{128, 128}, 38},
                                 {{66, 66}, 51}}) {
    SCOPED_TRACE(qp);
    const Encoded result = encode({.size = size, .qp = qp, .gop = 5}, scene, 8);
    EXPECT_TRUE(decode(result) == result.shown);
  }
}

/// At an odd QP, FFmpeg decodes with two threads.
TEST_P(Libde265, OnlyALargeKeyFrameHasSeveralSlices) {
  for (const auto& [size, slices] : {std::pair{Size{394, 522}, 3}, {{64, 2050}, 2}}) {
    const Encoded result = encode({.size = size, .qp = 21}, street(), 2);
    EXPECT_EQ(slices_in(result.pictures[0], Codec::hevc), slices);
    EXPECT_EQ(slices_in(result.pictures[1], Codec::hevc), 1);
    EXPECT_TRUE(decode(result) == result.shown);
  }
}

INSTANTIATE_FOR(Hevc, Codec::hevc, Libde265);

}  // namespace
}  // namespace fl::hevc
