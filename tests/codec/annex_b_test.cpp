#include "codec/annex_b.hpp"

#include "mux/codec_record.hpp"
#include "support/failures.hpp"

namespace fl {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes copy_of(std::span<const uint8_t> bytes) {
  return {bytes.begin(), bytes.end()};
}

TEST(AnnexB, UnitsLoseTheirStartCodesAndPadding) {
  const Bytes stream{0, 0, 0, 1, 9, 1, 0, 1, 0, 0, 1, 0, 0, 1, 5, 0, 0, 3, 1, 0, 0, 0, 0, 1, 7, 0};
  std::span<const uint8_t> rest = stream;
  for (const Bytes& unit : {Bytes{9, 1, 0, 1}, Bytes{5, 0, 0, 3, 1}, Bytes{7}, Bytes{}}) {
    EXPECT_EQ(copy_of(take_nal_unit(rest)), unit);
  }
}

TEST(AnnexB, HeadersAreTheParameterSetsAlone) {
  const Bytes frame{0, 0, 1, 9, 16, 0, 0, 1, 0x67, 77, 0, 0, 1, 0x68, 8, 0, 0, 1, 0x65, 4};
  EXPECT_EQ(headers_of({SharedBytes(frame)}, Codec::h264),
            (Bytes{0, 0, 0, 1, 0x67, 77, 0, 0, 0, 1, 0x68, 8}));
  EXPECT_FAULT(internal, "parameter sets",
               headers_of({SharedBytes::copy_of(std::span(frame).last(5))}, Codec::h264));
}

TEST(CodecRecord, OfH264) {
  const Bytes headers{0, 0, 1, 0x67, 100, 0, 51, 9, 0, 0, 1, 0x68, 8};
  EXPECT_EQ(copy_of(codec_record(Codec::h264, 8, headers, false).bytes),
            (Bytes{1,  100, 0, 51, 0xFF, 0xE1, 0, 5,    0x67, 100,  0,
                   51, 9,   1, 0,  2,    0x68, 8, 0xFD, 0xF8, 0xF8, 0}));
}

TEST(CodecRecord, OfHevcHasItsProfileWithoutEscapes) {
  const Bytes headers{0, 0, 1, 0x42, 1, 1, 2, 0x20, 0, 0, 3, 0, 0x90, 0, 0, 3, 0, 0, 3, 0, 153, 7};
  EXPECT_EQ(
      copy_of(
          std::span<const uint8_t>(codec_record(Codec::hevc, 10, headers, false).bytes).first(23)),
      (Bytes{1,   2,    0x20, 0,    0,    0,    0x90, 0, 0, 0,    0, 0,
             153, 0xF0, 0,    0xFC, 0xFD, 0xFA, 0xFA, 0, 0, 0x0F, 3}));
  EXPECT_FAULT(internal, "no whole",
               codec_record(Codec::hevc, 10, std::span(headers).first(12), false));
}

}  // namespace
}  // namespace fl
