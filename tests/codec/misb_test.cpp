#include "codec/misb.hpp"

#include <gtest/gtest.h>

#include "codec/annex_b.hpp"
#include "codec/repeater.hpp"
#include "codec/repeats/encoded_streams.hpp"
#include "codec/strict_decoder.hpp"

namespace fl {
namespace {

using namespace std::string_literals;
using namespace testing_support;

std::string text_of(std::span<const uint8_t> bytes) {
  return {bytes.begin(), bytes.end()};
}

/// The last unregistered user data of a picture. x264 puts its version in one before that.
std::string last_user_data(const AVFrame& frame) {
  std::string found;
  for (const AVFrameSideData* data : std::span(frame.side_data, frame.nb_side_data)) {
    if (data->type == AV_FRAME_DATA_SEI_UNREGISTERED)
      found = text_of(std::span(data->data, data->size));
  }
  return found;
}

TEST(Misb, FfmpegFindsTheStampOfEachPictureAndRepeat) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    const std::string id = codec == Codec::h264
                               ? "MISPmicrosectime"
                               : "\xa8\x68\x7d\xd4\xd7\x59\x37\x58\xa5\xce\xf0\x33\x8b\x65\x45\xf1";
    StrictDecoder decoder(codec);
    const auto stamp_of = [&](const SharedBytes& bytes, int64_t utc_ns) {
      return last_user_data(decoder.decode(with_precision_timestamp(bytes, codec, utc_ns)));
    };
    Repeater repeater(codec);
    const std::vector packets = encode_with_settings({{128, 128}, 3}, codec, "slices=2");
    EXPECT_EQ(stamp_of(repeater.pass(packets[0]), 0x0006'5758'595A'5B5C * 1000 + 999),
              id + "\x9f\x00\x06\xff\x57\x58\xff\x59\x5a\xff\x5b\x5c"s);
    EXPECT_EQ(stamp_of(repeater.pass(packets[1]), 1000), id + "\x9f\0\0\xff\0\0\xff\0\0\xff\0\1"s);
    EXPECT_EQ(stamp_of(repeater.pass(packets[2]), unknown), "");
    EXPECT_EQ(stamp_of(repeater.repeat(), 0), id + "\x9f\0\0\xff\0\0\xff\0\0\xff\0\0"s);
  }
}

TEST(Misb, TheStampFollowsAllThatPrecedesTheFirstSlice) {
  // A delimiter, an SPS, a PPS and a buffering period.
  const std::string before =
      "\0\0\0\1\x09\x10\0\0\0\1\x67\x64\0\0\1\x68\xeb\0\0\1\x06\0\1\xc0\x80"s;
  const std::string slices = "\0\0\0\1\x65\x88\0\0\1\x65\x44"s;
  const std::string stamp =
      "\0\0\0\1\x06\x05\x1cMISPmicrosectime\x9f\0\0\xff\0\0\xff\0\0\xff\0\7\x80"s;
  const auto stamped = [](const std::string& bytes) {
    return text_of(with_precision_timestamp(bytes_of(bytes), Codec::h264, 7000));
  };
  EXPECT_EQ(stamped(before + slices), before + stamp + slices);
  EXPECT_EQ(stamped(slices), stamp + slices);
  EXPECT_EQ(stamped(before), before);
  EXPECT_EQ(stamped(""), "");
}

}  // namespace
}  // namespace fl
