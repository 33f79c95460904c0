#include "encode/level.hpp"

#include <gtest/gtest.h>

#include "base/log.hpp"

namespace fl {
namespace {

constexpr VideoStandard avc = VideoStandard::h264;
constexpr VideoStandard hevc = VideoStandard::hevc;
constexpr Size camera{2064, 1544};

std::string chosen(const LevelRequest& request) {
  return choose_level(request).level.name();
}

TEST(VideoLevels, TheLowestFollowsSizeRateAndBitrate) {
  const auto number = [](VideoStandard standard, Size size, int fps, int64_t bitrate = 0) {
    return lowest_level(standard, size, {fps, 1}, bitrate).number;
  };
  EXPECT_EQ(number(avc, {176, 144}, 15), 10);
  EXPECT_EQ(number(avc, {1280, 720}, 30), 31);
  EXPECT_EQ(number(avc, {1920, 1080}, 30, 25'000'000), 40);
  EXPECT_EQ(number(avc, {1920, 1080}, 30, 26'000'000), 41);
  EXPECT_EQ(number(avc, camera, 78), 51);
  EXPECT_EQ(number(avc, camera, 100), 52);
  EXPECT_EQ(number(avc, {8192, 16}, 1), 51);
  EXPECT_EQ(number(avc, {8192, 4320}, 30), 60);
  EXPECT_EQ(number(hevc, {1920, 1080}, 30), 40);
  EXPECT_EQ(number(hevc, {3840, 2160}, 60), 51);
  EXPECT_FALSE(lowest_level(hevc, camera, {100, 1}, 40'000'000).high_tier);
  EXPECT_TRUE(lowest_level(hevc, camera, {100, 1}, 41'000'000).high_tier);
}

TEST(VideoLevels, TheLimitsAreInBits) {
  const Vbv vbv = lowest_level(avc, camera, {100, 1}, 0).vbv(camera, {100, 1});
  EXPECT_EQ(vbv.bitrate, 300'000'000);
  EXPECT_EQ(vbv.buffer_bits, 300'000'000);
  EXPECT_EQ(vbv.drain_bits, 3'000'000);
  EXPECT_EQ(vbv.picture_bits, 8 * 384 * (2'073'600 / 100) / 2);
  EXPECT_EQ(vbv.first_picture_bits, 8 * 384 * (129 * 97) / 2);
  // A picture every ten seconds still has to fit the buffer.
  EXPECT_EQ(lowest_level(avc, camera, {1, 10}, 0).vbv(camera, {1, 10}).drain_bits, 168'750'000);
}

TEST(LevelChoice, TheDefaultQualityGetsHeadroomInALevelThatHardwareTakes) {
  EXPECT_EQ(chosen({avc, {64, 48}, {30, 1}}), "H.264 level 4.1");
  EXPECT_EQ(chosen({avc, {1280, 720}, {30, 1}}), "H.264 level 5.0");
  EXPECT_EQ(chosen({avc, {1920, 1080}, {30, 1}}), "H.264 level 5.1");
  EXPECT_EQ(chosen({avc, camera, {100, 1}}), "H.264 level 5.2");
  EXPECT_EQ(chosen({avc, {8192, 4320}, {30, 1}}), "H.264 level 6.2");
  EXPECT_EQ(chosen({hevc, {64, 48}, {30, 1}}), "HEVC level 4.1");
  EXPECT_EQ(chosen({hevc, camera, {100, 1}}), "HEVC level 5.1 (High tier)");
  EXPECT_EQ(chosen({hevc, {3840, 2160}, {100, 1}}), "HEVC level 5.2 (High tier)");
  EXPECT_TRUE(choose_level({avc, {64, 48}, {30, 1}}).needs_cap);
}

TEST(LevelChoice, TheTopOfALevelIsNotTakenWhereItAddsNoBitrate) {
  EXPECT_EQ(chosen({avc, {3840, 2160}, {30, 1}}), "H.264 level 5.1");
}

TEST(LevelChoice, AQpIsCappedOnlyIfNoLevelHoldsIt) {
  EXPECT_EQ(chosen({avc, {640, 480}, {30, 1}, 22}), "H.264 level 5.1");
  EXPECT_FALSE(choose_level({avc, {640, 480}, {30, 1}, 22}).needs_cap);
  EXPECT_EQ(chosen({avc, camera, {100, 1}, 22}), "H.264 level 6.2");
  EXPECT_TRUE(choose_level({avc, camera, {100, 1}, 22}).needs_cap);
  EXPECT_EQ(chosen({avc, camera, {100, 1}, 22, 0, 52}), "H.264 level 5.2");
}

TEST(LevelChoice, AStreamBeyondEveryLevelIsNotCapped) {
  const LevelChoice choice = choose_level({avc, camera, {2000, 1}});
  EXPECT_FALSE(choice.fits);
  EXPECT_FALSE(choice.needs_cap);
}

TEST(LevelChoice, SlicesKeepTo32AndToTheLevelsRate) {
  EXPECT_EQ(choose_level({avc, {8192, 4320}, {1, 1}}).max_slices, 32);
  EXPECT_EQ(choose_level({avc, {64, 48}, {1000, 1}}).max_slices, 245'760 / 1000 / 24);
}

using Bytes = std::vector<uint8_t>;

Bytes raised(Bytes bytes, const LevelRequest& request) {
  raise_level(bytes, choose_level(request).level);
  return bytes;
}

TEST(RaiseLevel, ChangesOnlyTheLevelOfAnH264Sps) {
  const auto stream = [](uint8_t idc) {
    return Bytes{0, 0, 0, 1, 0x09, 0xf0, 0, 0, 1, 0x67, 100, 0, idc, 0xac, 0, 0, 1, 0x65, 1, 2, 3};
  };
  EXPECT_EQ(raised(stream(40), {avc, camera, {100, 1}}), stream(52));
  EXPECT_EQ(raised(stream(60), {avc, camera, {100, 1}}), stream(60));
  const Bytes cut_short{0, 0, 1, 0x67, 100, 0, 0, 0, 1, 0x68, 9, 0, 0, 1};
  EXPECT_EQ(raised(cut_short, {avc, camera, {100, 1}}), cut_short);
}

TEST(RaiseLevel, FindsHevcsTierAndLevelPastEmulationPrevention) {
  const auto stream = [](uint8_t tier_and_profile, uint8_t idc) {
    Bytes bytes;
    for (const Bytes& head :
         {Bytes{0, 0, 1, 0x40, 1, 0x0c, 1, 0xff, 0xff}, Bytes{0, 0, 1, 0x42, 1, 1}}) {
      bytes.insert(bytes.end(), head.begin(), head.end());
      bytes.insert(bytes.end(),
                   {tier_and_profile, 0x60, 0, 0, 3, 0, 0x90, 0, 0, 3, 0, 0, 3, 0, idc});
    }
    return bytes;
  };
  EXPECT_EQ(raised(stream(0x01, 120), {hevc, camera, {100, 1}}), stream(0x21, 153));
}

TEST(LevelWatch, SaysOnceThatTheCapBitesAndOnceThatTheLevelIsBroken) {
  std::vector<std::string> messages;
  set_log_handler([&](LogLevel, const std::string& text) { messages.push_back(text); });
  const EncoderConfig config{.image = {&find_format("nv12"), {640, 480}}};
  LevelWatch watch(config, choose_level(level_request(config)), true, 0);
  const auto said_after = [&](int packets, size_t bits) {
    const Bytes bytes(bits / 8);
    for (int i = 0; i < packets; ++i) watch.add({SharedBytes(bytes)});
    return messages.size();
  };
  // Level 4.1 drains 2.08 Mbit for each of these pictures, from a buffer of 78.
  EXPECT_EQ(said_after(100, 2'080'000), 0);
  EXPECT_EQ(said_after(30, 4'080'000), 1);
  EXPECT_EQ(said_after(30, 4'080'000), 2);
  set_log_handler(nullptr);
  EXPECT_NE(messages.at(0).find("the 62.5 Mbit/s of H.264 level 4.1"), std::string::npos);
  EXPECT_NE(messages.at(1).find("has exceeded"), std::string::npos);
}

}  // namespace
}  // namespace fl
