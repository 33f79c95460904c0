// A frame's index, and its camera's and host's clocks, from a source or a push to the packet.

#include <vector>

#include "api/support.hpp"

namespace {

using namespace framelane;
using namespace std::chrono_literals;
using Numbers = std::array<int64_t, 5>;

constexpr Size sensor{64, 48};
constexpr int64_t ms = 1'000'000;

template <class Fields>
Numbers numbers_of(const Fields& of) {
  return {of.index, of.frame_id, of.camera_ns, of.host_ns, of.utc_ns};
}

template <class Clock>
int64_t now_ns() {
  return Clock::now().time_since_epoch() / 1ns;
}

class Identities : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    NEED_FFMPEG();
    if (GetParam() != cpu) NEED_GPU();
  }

  /// Output 0 is the device's own encoder, and 1 one that holds frames back.
  Recorder open(bool several) {
    const auto keep = [this](int output) {
      return [this, output](const Packet& packet) { packets.at(output).push_back(packet); };
    };
    RecorderOptions options{
        .size = sensor, .format = "bggr8", .fps = 100, .device = GetParam(), .on_packet = keep(0)};
    if (several)
      options.outputs = {
          {.encode = {{.codec = Codec::hevc, .encoder = "software"}}, .on_packet = keep(1)}};
    return {"", options};
  }

  std::vector<uint8_t> pixels = std::vector<uint8_t>(size_t{64} * 48, 90);
  std::array<std::vector<Packet>, 2> packets;
};

TEST_P(Identities, WhatIsPushedComesOutOfEveryOutput) {
  Recorder recorder = open(true);
  Pool pool({sensor, "bggr8"}, 2);
  std::vector<Identity> given;
  for (int64_t i = 0; i < 40; ++i) {
    const Identity& identity = given.emplace_back(
        Identity{7 + 2 * i, (65530 + i) % 65536, 500 * ms + 20 * ms * i, 3 + i, -9 * i});
    if (i % 2 == 0) {
      recorder.push(pixels.data(), 0, no_timestamp, identity);
      continue;
    }
    const Frame frame = pool.acquire();
    testing_support::paint(frame, 90);
    frame.set_identity(identity);
    recorder.push(frame);
    frame.set_identity({});  // The recorder has taken it already.
  }
  recorder.finish();
  for (const std::vector<Packet>& output : packets) {
    ASSERT_EQ(output.size(), given.size());
    for (size_t i = 0; i < given.size(); ++i) {
      EXPECT_EQ(numbers_of(output[i]), numbers_of(given[i]));
      EXPECT_EQ(output[i].time, given[i].camera_ns - given[0].camera_ns);
    }
  }
}

TEST_P(Identities, WhatIsLeftOutIsCountedOrTakenFromThePush) {
  Recorder recorder = open(false);
  const int64_t before = now_ns<std::chrono::steady_clock>();
  recorder.push(pixels.data());
  const int64_t after = now_ns<std::chrono::steady_clock>();
  for (const int64_t index : {int64_t{5}, int64_t{5}, unknown, int64_t{2}}) {
    recorder.push(pixels.data(), 0, no_timestamp,
                  {.index = index, .host_ns = before - 60'000 * ms});
  }
  recorder.finish();

  std::vector<int64_t> indices;
  for (const Packet& packet : packets[0]) indices.push_back(packet.index);
  EXPECT_EQ(indices, (std::vector<int64_t>{0, 5, 6, 7, 8}));
  const Packet& first = packets[0][0];
  EXPECT_EQ(first.frame_id, unknown);
  EXPECT_EQ(first.camera_ns, unknown);
  EXPECT_GE(first.host_ns, before);
  EXPECT_LE(first.host_ns, after);
  EXPECT_NEAR(now_ns<std::chrono::system_clock>() - first.utc_ns, 0, 20'000 * ms);
  EXPECT_NEAR(first.utc_ns - packets[0][1].utc_ns, 60'000 * ms, 2'000 * ms);
}

TEST_P(Identities, ACamerasReachesItsPicturesAndPackets) {
  Source camera("sim:", {.size = sensor, .frames = 8, .device = GetParam(), .live = true});
  Recorder recorder = open(false);
  Developer developer({}, GetParam());
  std::vector<Numbers> seen;
  while (const auto frame = camera.read()) {
    const Identity identity = frame->identity();
    EXPECT_EQ(identity.index, frame->stamp().sequence);
    EXPECT_EQ(identity.camera_ns, identity.frame_id * 10 * ms);
    EXPECT_LE(identity.host_ns, now_ns<std::chrono::steady_clock>());
    seen.push_back(numbers_of(identity));

    const Frame lent = recorder.acquire();
    developer.develop(*frame, lent);
    recorder.push(lent);
  }
  recorder.finish();
  ASSERT_FALSE(seen.empty());
  ASSERT_EQ(packets[0].size(), seen.size());
  for (size_t i = 0; i < seen.size(); ++i) EXPECT_EQ(numbers_of(packets[0][i]), seen[i]);
}

TEST(Identity, AStampKeepsItAndAPoolForgetsIt) {
  Pool pool({sensor, "bggr8"}, 1);
  {
    const Frame frame = pool.acquire();
    frame.set_identity({1, 2, 3, 4, 5});
    frame.set_stamp({10, 6});
    EXPECT_EQ(numbers_of(frame.identity()), (Numbers{6, 2, 3, 4, 5}));
  }
  EXPECT_EQ(numbers_of(pool.acquire().identity()), numbers_of(framelane::Identity()));
  EXPECT_EQ(pool.acquire().stamp().sequence, 0);
}

INSTANTIATE_TEST_SUITE_P(Cpu, Identities, testing::Values(cpu));
INSTANTIATE_TEST_SUITE_P(Gpu, Identities, testing::Values(0));

}  // namespace
