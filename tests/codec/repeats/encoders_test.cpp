// Repeats in the streams of the encoders that run without hardware.

#include <gtest/gtest.h>

#include "codec/ffmpeg.hpp"
#include "codec/repeats/encoded_streams.hpp"
#include "codec/repeats/judge.hpp"
#include "support/failures.hpp"

namespace fl {
namespace {

using namespace testing_support;

constexpr Size reference_camera{2064, 1544};

/// Runs after a key frame, before one, between two, and after every other picture, long enough for
/// all counters to wrap.
Footage footage_with_few_keys(Size size) {
  return {size, 40, {6, 7}};
}

Runs runs_anywhere() {
  Runs runs{{0, 1}, {1, 2}, {3, 17}, {5, 1}, {6, 2}, {8, 300}, {9, 4}};
  for (size_t i = 12; i < 40; ++i) runs[i] = 1;
  return runs;
}

Footage footage_with_many_keys(Size size) {
  return {size, 12, {1, 4, 5, 9}};
}

Runs runs_before_keys() {
  return {{0, 1}, {3, 2}, {4, 17}, {8, 300}, {11, 1}};
}

void expect_repeats_without_keys(const std::vector<Packet>& packets,
                                 const Runs& runs = runs_anywhere()) {
  Repeater repeater(Codec::h264);
  repeater.pass(packets[0]);
  ASSERT_FALSE(repeater.needs_key_frame_after());
  expect_exact_repeats(Codec::h264, packets, runs);
}

TEST(Repeater, OurEncoderNeedsNoKeyFrame) {
  for (const Preset preset : {Preset::balanced, Preset::fast}) {
    for (const Size size : {Size{16, 16}, Size{50, 34}})
      expect_repeats_without_keys(encode_with_own(footage_with_few_keys(size), preset));
  }
}

TEST(Repeater, X264NeedsNoKeyFrameAtAnyOfOurSettings) {
  for (const bool live : {false, true}) {
    for (const EncodeOptions& options :
         {EncodeOptions{}, EncodeOptions{.preset = Preset::fast}, EncodeOptions{.qp = 0},
          EncodeOptions{.bitrate = 200'000}}) {
      for (const Size size : {Size{2, 2}, Size{70, 134}}) {
        expect_repeats_without_keys(
            encode_as_recorder(footage_with_few_keys(size), Codec::h264, options, live));
      }
    }
  }
}

TEST(Repeater, X264WithOtherSyntax) {
  for (const char* settings : {"slices=5:aud=1:cqm=jvt", "cabac=0:slice-max-mbs=1:no-deblock=1",
                               "weightp=2:qp=51:sps-id=9", "cabac=0:8x8dct=0:weightp=0"}) {
    SCOPED_TRACE(settings);
    expect_repeats_without_keys(
        encode_with_settings(footage_with_few_keys({70, 86}), Codec::h264, settings));
  }
}

TEST(Repeater, X265AtOurSettings) {
  for (const EncodeOptions& options :
       {EncodeOptions{}, EncodeOptions{.preset = Preset::fast}, EncodeOptions{.depth = 10}}) {
    for (const Size size : {Size{34, 66}, Size{210, 122}}) {
      const bool live = size.width > 100;
      expect_exact_repeats(
          Codec::hevc, encode_as_recorder(footage_with_many_keys(size), Codec::hevc, options, live),
          runs_before_keys());
    }
  }
}

TEST(Repeater, X265WithOtherSyntax) {
  for (const char* settings :
       {"ctu=64:min-cu-size=8:sao=1:weightp=1:ref=3", "ctu=16:wpp=0:temporal-mvp=0:aud=1:qp=51",
        "lossless=1:deblock=-2,1:scaling-list=default",
        "slices=2:no-deblock=1:log2-max-poc-lsb=4"}) {
    SCOPED_TRACE(settings);
    expect_exact_repeats(
        Codec::hevc,
        encode_with_settings(footage_with_many_keys({248, 152}), Codec::hevc, settings),
        runs_before_keys());
  }
}

TEST(Repeater, EachWavefrontStartsFromTheContextsOfTheRowAbove) {
  // A decoder goes astray only after many blocks with a wrong probability.
  for (const char* settings : {"ctu=16:wpp=1:pools=2", "ctu=16:min-cu-size=16:wpp=1:pools=2"}) {
    for (const Size size : {Size{48, 400}, Size{648, 200}}) {
      expect_exact_repeats(Codec::hevc, encode_with_settings({size, 1}, Codec::hevc, settings),
                           {{0, 2}});
    }
  }
}

TEST(Repeater, AnHevcKeyFrameThatIsNoIdrPictureStartsANewSequence) {
  const std::vector packets =
      encode_with_settings(footage_with_many_keys({64, 64}), Codec::hevc, "open-gop=1");
  constexpr int cra = 21;
  ASSERT_EQ(cut_at_first_slice(packets[4].bytes, Codec::hevc).slices[0] >> 1, cra);
  Runs runs = runs_before_keys();
  // FFmpeg 8 refuses a BLA picture with the picture order count of one of the two before it.
  if (LIBAVCODEC_VERSION_MAJOR >= 62) {
    for (auto& [picture, repeats] : runs) repeats = std::max(repeats, 3);
  }
  expect_exact_repeats(Codec::hevc, packets, runs);
}

TEST(Repeater, AtTheSizeOfTheReferenceCamera) {
  for (const Preset preset : {Preset::balanced, Preset::fast}) {
    const Footage footage{reference_camera, 3};
    expect_repeats_without_keys(encode_as_recorder(footage, Codec::h264, {.preset = preset}, true),
                                {{0, 2}, {1, 17}});
  }
  expect_exact_repeats(Codec::hevc,
                       encode_as_recorder({reference_camera, 3, {2}}, Codec::hevc, {}, true),
                       {{1, 17}});
}

TEST(Repeater, SharesTheBytesThatNeedNoNewNumbers) {
  const std::vector packets = encode_with_own({{16, 16}, 6, {4}}, Preset::fast);
  Repeater repeater(Codec::h264);
  std::vector<bool> shared;
  for (const Packet& packet : packets) {
    shared.push_back(repeater.pass(packet).data() == packet.bytes.data());
    if (shared.size() == 2) repeater.repeat();
  }
  EXPECT_EQ(shared, (std::vector{true, true, false, false, true, true}));
}

TEST(Repeater, SeveralReferencesAndHevcInsistOnAKeyFrame) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    const std::vector packets =
        encode_with_settings(footage_with_many_keys({64, 64}), codec, "ref=3");
    expect_exact_repeats(codec, packets, runs_before_keys());

    Repeater repeater(codec);
    repeater.pass(packets[1]);
    EXPECT_TRUE(repeater.needs_key_frame_after());
    repeater.repeat();
    EXPECT_FAULT(unavailable, "no key frame came", repeater.pass(packets[2]));
  }
}

TEST(Repeater, ARepeatHasADelimiterIfTheStreamHas) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    for (const bool delimited : {false, true}) {
      Repeater repeater(codec);
      const char* const settings = delimited ? "aud=1" : "aud=0";
      for (const Packet& packet : encode_with_settings({{64, 64}, 2}, codec, settings))
        repeater.pass(packet);
      const SharedBytes repeat = repeater.repeat();
      std::span<const uint8_t> rest = repeat;
      EXPECT_EQ(kind_of(take_nal_unit(rest), codec) == NalKind::delimiter, delimited);
    }
  }
}

TEST(Repeater, CannotRepeatWhatItDoesNotUnderstandOrWhatIsNoReference) {
  const std::vector<std::pair<Codec, const char*>> odd{
      {Codec::h264, "keyint=1"}, {Codec::hevc, "keyint=1"}, {Codec::h264, "interlaced=1"}};
  for (const auto& [codec, settings] : odd) {
    Repeater repeater(codec);
    EXPECT_FALSE(repeater.can_repeat());
    for (const Packet& packet : encode_with_settings({{64, 64}, 2}, codec, settings)) {
      EXPECT_EQ(repeater.pass(packet).data(), packet.bytes.data());
      EXPECT_FALSE(repeater.can_repeat()) << settings;
    }
    EXPECT_FAULT(internal, "picture to repeat", repeater.repeat());
  }
}

}  // namespace
}  // namespace fl
