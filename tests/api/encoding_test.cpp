#include <future>
#include <random>

#include "api/coded.hpp"
#include "api/support.hpp"
#if FRAMELANE_HAS_CUDA
#include "support/kernels.hpp"
#endif

namespace {

using namespace framelane;
using namespace testing_support;

constexpr Size size{160, 96};

struct Stream264 {
  std::vector<Bytes> packets;
  std::vector<int> keys;
  std::vector<int64_t> times;
};

auto always(const Frame& frame) {
  return [frame](Recorder&) { return Frame(frame); };
}

/// The parameter is the encoder.
class Encoding : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (on_gpu()) NEED_GPU();
    if (!on_gpu()) NEED_FFMPEG();
  }

  static bool on_gpu() { return GetParam() == "cuda"; }

  template <class Feed>
  static Stream264 record(const FrameSpec& spec, EncodeOptions encode, Feed feed) {
    Stream264 stream;
    encode.encoder = GetParam();
    RecorderOptions options{.fps = 50, .encode = encode, .device = on_gpu() ? 0 : cpu};
    options.on_packet = [&](const fl_packet& packet) {
      if (packet.key_frame) stream.keys.push_back(static_cast<int>(stream.packets.size()));
      stream.packets.emplace_back(packet.data, packet.data + packet.size);
      stream.times.push_back(packet.time);
    };
    Recorder recorder("", spec, options);
    feed(recorder);
    recorder.finish();
    return stream;
  }

  /// Ten frames of the simulated camera, each developed into what `target` gives and then pushed.
  template <class Target>
  static std::vector<Bytes> through(const FrameSpec& spec, Target target) {
    return record(spec, {.qp = 24},
                  [&](Recorder& recorder) {
                    Source camera("sim:", {.size = size, .frames = 10});
                    Developer developer({}, on_gpu() ? 0 : cpu);
                    while (const auto raw = camera.read()) {
                      const Frame frame = target(recorder);
                      developer.develop(*raw, frame);
                      recorder.push(frame);
                    }
                  })
        .packets;
  }
};

TEST_P(Encoding, TheSamePicturesGiveTheSameStreamFromAnyFrame) {
  const auto from_bayer = record({size, "bggr8"}, {.qp = 24}, [](Recorder& recorder) {
                            Source camera("sim:", {.size = size, .frames = 10});
                            while (const auto raw = camera.read()) recorder.push(*raw);
                          }).packets;
  ASSERT_EQ(from_bayer.size(), 10U);
  EXPECT_EQ(through({size, "bggr8"}, [](Recorder& recorder) { return recorder.acquire(); }),
            from_bayer);

  const Memory memory = on_gpu() ? Memory::device : Memory::host;
  const Frame nv12({size, "nv12", memory, 0, 256});
  EXPECT_EQ(through(nv12.spec(), always(nv12)), from_bayer);

  const std::array planes{Frame({size, "u8", memory}), Frame({{80, 48}, "u8", memory, 0, 512}),
                          Frame({{80, 48}, "u8", memory})};
  const auto plane = [&](int i) -> Plane {
    const WriteAccess access = planes.at(i).write(on_gpu() ? nullptr : host);
    return {access.data(), access.pitch()};
  };
  const Frame i420 = Frame::wrap({size, "i420", memory}, {plane(0), plane(1), plane(2)});
  EXPECT_EQ(through(i420.spec(), always(i420)), from_bayer);

  const Frame rgb({size, "rgb", memory});
  const Frame bgra({size, "bgra", memory});
  const auto from_rgb = through(rgb.spec(), always(rgb));
  EXPECT_EQ(from_rgb.size(), 10U);
  EXPECT_NEAR(through(bgra.spec(), always(bgra))[0].size(), from_rgb[0].size(), 100);
}

TEST_P(Encoding, AKeyFrameComesOnDemandAndTimesKeepTheirGaps) {
  constexpr int64_t ms = 1'000'000;
  const Bytes grey(size_t{160} * 96, 99);
  const Stream264 stream = record({size, "gray8"}, {}, [&](Recorder& recorder) {
    for (int i = 0; i < 6; ++i) {
      if (i == 4) recorder.request_key_frame();
      recorder.push(grey.data(), 0, 1000 + i * i * 4 * ms);
    }
    EXPECT_ERROR(FL_ERROR_ARGUMENT, "opened with a bitrate", recorder.set_bitrate(1'000'000));
  });
  EXPECT_EQ(stream.keys, (std::vector{0, 4}));
  EXPECT_EQ(stream.times, (std::vector<int64_t>{0, 4 * ms, 16 * ms, 36 * ms, 64 * ms, 100 * ms}));
  EXPECT_EQ(stream.packets[4][4] & 0x1f, 7);  // A key frame starts with its SPS.
}

TEST_P(Encoding, HoardingLentFramesStarvesNoOther) {
  const Stream264 stream = record({size, "gray8"}, {}, [](Recorder& recorder) {
    std::vector<Frame> hoard;
    EXPECT_ERROR(FL_ERROR_TIMEOUT, "lends 5",
                 while (true) hoard.push_back(recorder.acquire(Timeout(0))));
    for (int i = 0; i < 20; ++i) recorder.push(Bytes(size_t{160} * 96, i).data());
    recorder.finish();
  });
  EXPECT_EQ(stream.packets.size(), 20U);
}

TEST_P(Encoding, ACallbackThatThrowsCostsTheOutputNoPacket) {
  RecorderOptions options{.size = size, .format = "gray8", .encode = {.encoder = GetParam()}};
  int calls = 0;
  options.on_packet = [&](const fl_packet&) {
    throw std::runtime_error("call " + std::to_string(++calls));
  };
  Recorder recorder("", options);
  recorder.push(Bytes(size_t{160} * 96).data());
  EXPECT_ERROR(FL_ERROR_INTERNAL, "call 1", recorder.finish());
  EXPECT_EQ(recorder.stats().frames_out, 1);
}

TEST_P(Encoding, TheBitrateCanBeLowered) {
  if (launches_may_block()) GTEST_SKIP();
  const Stream264 stream = record({size, "bggr8"}, {.bitrate = 400'000}, [](Recorder& recorder) {
    Source camera("sim:", {.size = size, .fps = 50, .frames = 400});
    while (const auto raw = camera.read()) {
      if (raw->stamp().sequence == 200) recorder.set_bitrate(100'000);
      recorder.push(*raw);
    }
  });
  const auto rate = [&](int first) {
    size_t bytes = 0;
    for (int i = first; i < first + 150; ++i) bytes += stream.packets[i].size();
    return 8.0 * static_cast<double>(bytes) / 3;
  };
  const double tolerance = on_gpu() ? 0.05 : 0.3;
  EXPECT_NEAR(rate(50) / 400'000, 1, tolerance);
  EXPECT_NEAR(rate(250) / 100'000, 1, tolerance);
}

TEST_P(Encoding, TheBitrateCanBeRaisedAsFarAsTheLevelAllows) {
  if (launches_may_block()) GTEST_SKIP();
  // These pictures would take 100 Mbit/s and more, and the level is 4.1.
  constexpr Size large{512, 384};
  std::array<Bytes, 5> noise;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (Bytes& picture : noise) {
    picture.resize(size_t{512} * 384 * 3 / 2);
    for (uint8_t& sample : picture) sample = static_cast<uint8_t>(random() >> 8);
  }
  const EncodeOptions options{.preset = Preset::fast, .bitrate = 4'000'000};
  const Stream264 stream = record({large, "nv12"}, options, [&](Recorder& recorder) {
    for (int i = 0; i < 200; ++i) {
      if (i == 10) recorder.set_bitrate(200'000'000);
      recorder.push(noise.at(i % noise.size()).data());
    }
  });
  size_t bytes = 0;
  for (int i = 100; i < 200; ++i) bytes += stream.packets[i].size();
  EXPECT_NEAR(8.0 * static_cast<double>(bytes) / 2, 60e6, 10e6);
  constexpr int level_idc_at = 7;
  for (const int key : stream.keys) EXPECT_EQ(stream.packets[key][level_idc_at], 41);
}

INSTANTIATE_TEST_SUITE_P(Api, Encoding, testing::Values("software", "cuda"), [](const auto& test) {
  return test.param == "cuda" ? "Gpu" : "Software";
});

#if FRAMELANE_HAS_CUDA

TEST(GpuEncoding, APacketDoesNotWaitForTheNextFrameButDoesForAStalledKernel) {
  NEED_GPU();
  const CudaStream stream;
  const auto encode = [&](int stall_us) {
    std::promise<Bytes> packet;
    std::future<Bytes> delivered = packet.get_future();
    RecorderOptions options{.size = size, .format = "nv12", .encode = {.encoder = "cuda"}};
    options.on_packet = [&](const fl_packet& p) {
      packet.set_value(Bytes(p.data, p.data + p.size));
    };
    Recorder recorder("", options);
    const Frame frame = recorder.acquire();
    for (const uint32_t pixels : {0U, 0x50a050a0U}) {
      const WriteAccess access = frame.write(stream);
      stall(stream, stall_us);
      fill(stream, {access.data(), access.pitch(), 160, 144}, pixels);
    }
    const int64_t allocations = counters().allocations;
    recorder.push(frame);
    Bytes bytes = delivered.get();
    EXPECT_EQ(counters().allocations, allocations);
    return bytes;
  };
  EXPECT_EQ(encode(100'000), encode(0));
}

#endif

}  // namespace
