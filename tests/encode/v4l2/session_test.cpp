#include <thread>

#include "encode/v4l2/fixture.hpp"
#include "encode/v4l2/jetson/extensions.hpp"
#include "support/simulated_gpu.hpp"
#include "v4l2/dma_buf.hpp"

namespace {

using namespace fl;
using testing_support::PluginFixture;

/// The parameter says whether the double plays a kernel driver, or a Jetson.
class V4l2Session : public PluginFixture, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    PluginFixture::SetUp();
    behaviour.kernel = GetParam();
  }
};

INSTANTIATE_TEST_SUITE_P(, V4l2Session, testing::Bool(),
                         [](const auto& test) { return test.param ? "Kernel" : "Jetson"; });

TEST_P(V4l2Session, GivesAPacketForEachFrame) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    for (const size_t kept : {0, 2}) {
      for (const int count : {0, 1, 2, 25}) {
        config.codec = codec;
        behaviour.frames_kept = kept;
        open();
        send(count);
        encoder->flush(keep);
        expect_packets(count, count > 0 ? std::set{0} : std::set<int>{});
      }
    }
  }
}

TEST_P(V4l2Session, TakesTenBits) {
  config.codec = Codec::hevc;
  config.image.format = &find_format("p010");
  open();
  send(2);
  encoder->flush(keep);
  expect_packets(2, {0});
  EXPECT_EQ(record.controls.at(GetParam() ? V4L2_CID_MPEG_VIDEO_HEVC_PROFILE
                                          : v4l2::jetson::hevc_profile),
            GetParam() ? V4L2_MPEG_VIDEO_HEVC_PROFILE_MAIN_10 : 1);
}

TEST_P(V4l2Session, PutsParameterSetsThatComeOnceIntoEveryKeyFrame) {
  behaviour.headers_once = true;
  config.options.gop = 3;
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    config.codec = codec;
    open();
    send(7);
    encoder->flush(keep);
    expect_packets(7, {0, 3, 6});
  }
}

TEST_P(V4l2Session, ARequestedKeyFrameFallsOnItsOwnFrame) {
  open();
  send(3);
  send(1, {.key_frame = true});
  send(2);
  encoder->flush(keep);
  expect_packets(6, {0, 3});
}

TEST_P(V4l2Session, TheBitrateChanges) {
  config.options.bitrate = 2'000'000;
  open();
  send(1);
  EXPECT_FALSE(encoder->poll(keep));
  send(1, {.bitrate = 500'000});
  encoder->flush(keep);
  EXPECT_EQ(record.bitrates, (std::vector{2'000'000, 500'000}));
}

TEST_P(V4l2Session, TheBitrateRisesAsFarAsTheLevelAllows) {
  config.options.bitrate = 2'000'000;
  open();
  send(1, {.bitrate = 70'000'000});
  encoder->flush(keep);
  EXPECT_EQ(record.bitrates, (std::vector{50'000'000}));
  EXPECT_NE(notices.find("stops at 50000000"), std::string::npos);
}

TEST_P(V4l2Session, OneFrameCanBeSentTwice) {
  open();
  const Frame frame = encoder->inputs().acquire();
  for (int i = 0; i < 3; ++i) encoder->encode(frame, {}, {}, keep);
  encoder->flush(keep);
  EXPECT_EQ(packets.size(), 3);
}

TEST_P(V4l2Session, WaitsForTheGpuToFinishWriting) {
  testing_support::SimulatedGpu gpu;
  config.gpu = &gpu;
  open();
  {
    const Stream stream{&gpu, gpu.take_stream()};
    const Frame frame = encoder->inputs().acquire();
    std::string bytes = pixels(0);
    {
      const Access access(frame, Mode::write, stream);
      gpu.queue(stream, [&, target = access.image()] { copy_image(image_of(bytes), target); });
    }
    const std::jthread late([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      gpu.run(stream);
    });
    encoder->encode(frame, {}, {}, keep);
    encoder->flush(keep);
  }
  expect_packets(1, {0});
  expect_tidy();
}

TEST_P(V4l2Session, DescribesTheReferenceCamera) {
  config.image.size = {2064, 1544};
  config.image.colour = {.matrix = Matrix::bt601, .range = Range::full, .gamma = Gamma::srgb};
  config.rate = {100, 1};
  config.options.qp = 31;
  open();
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_LEVEL), V4L2_MPEG_VIDEO_H264_LEVEL_6_2);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_GOP_SIZE), 200);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE), 0);
  EXPECT_EQ(record.controls.at(GetParam() ? V4L2_CID_MPEG_VIDEO_H264_P_FRAME_QP
                                          : v4l2::jetson::initial_qp),
            31);
  EXPECT_EQ(record.controls.contains(v4l2::jetson::full_range), !GetParam());
  EXPECT_EQ(record.frame_time.denominator, 100);
  EXPECT_EQ(int{record.raw_format.ycbcr_enc}, V4L2_YCBCR_ENC_601);
  EXPECT_EQ(int{record.raw_format.quantization}, V4L2_QUANTIZATION_FULL_RANGE);
  EXPECT_EQ(int{record.raw_format.xfer_func}, V4L2_XFER_FUNC_SRGB);
  EXPECT_EQ(notices, "");

  behaviour.highest_level = V4L2_MPEG_VIDEO_H264_LEVEL_5_1;
  open();
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_LEVEL), V4L2_MPEG_VIDEO_H264_LEVEL_5_1);
}

TEST_P(V4l2Session, TheDefaultQualityIsCappedAtTheLevelsLimit) {
  open();
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_LEVEL), V4L2_MPEG_VIDEO_H264_LEVEL_4_1);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_BITRATE), 50'000'000);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_BITRATE_PEAK), 50'000'000);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_BITRATE_MODE), V4L2_MPEG_VIDEO_BITRATE_MODE_VBR);
  EXPECT_EQ(
      record.controls.at(GetParam() ? V4L2_CID_MPEG_VIDEO_H264_MIN_QP : v4l2::jetson::qp_range),
      22);
}

TEST_P(V4l2Session, AnUntaggedVideoGetsNoColourTags) {
  config.image.colour = Colour{}.untagged();
  open();
  EXPECT_EQ(record.raw_format.colorspace, V4L2_COLORSPACE_DEFAULT);
  EXPECT_EQ(int{record.raw_format.ycbcr_enc}, V4L2_YCBCR_ENC_DEFAULT);
  EXPECT_FALSE(record.controls.contains(v4l2::jetson::insert_vui));
}

TEST_P(V4l2Session, TheFastPresetWorksOrIsSaidNotTo) {
  config.options.preset = Preset::fast;
  open();
  EXPECT_EQ(notices.find("fast preset has no effect") != std::string::npos, GetParam());
  EXPECT_EQ(record.controls.contains(v4l2::jetson::hardware_preset), !GetParam());
}

TEST_P(V4l2Session, AFaultIsNamedAndTheFramesComeBack) {
  timeout_ms = 20;
  using plugin_double::Behaviour;
  for (const auto& [fault, message] : {std::pair{&Behaviour::hangs_at, "has stopped, and owes"},
                                       {&Behaviour::skips, "reordered frame 2"},
                                       {&Behaviour::spoils, "failed to encode frame 2"}}) {
    for (const int count : {4, 20}) {  // It shows in draining, or before.
      behaviour = {.kernel = GetParam()};
      behaviour.*fault = 2;
      const char* const words = message;
      open();
      EXPECT_FAULT(io, words, send(count), encoder->flush(keep));
      encoder->flush(keep);
      expect_packets(2, {0});
      std::vector<Frame> all;
      while (all.size() < record.surfaces.size()) {
        all.push_back(encoder->inputs().acquire(Deadline::after_ms(0)));
      }
    }
  }
}

TEST_P(V4l2Session, AFailureToDeliverLosesNoOtherPacket) {
  open();
  send(3);
  EXPECT_THROW(encoder->poll([&](const Packet& packet) {
    keep(packet);
    throw std::runtime_error("");
  }),
               std::runtime_error);
  encoder->flush(keep);
  expect_packets(3, {0});
}

TEST_P(V4l2Session, CanBeDroppedInMidStream) {
  open();
  send(3);
  expect_tidy();
}

TEST_P(V4l2Session, EachStepOfOpeningCanFail) {
  EXPECT_GE(fail_each_step_of_opening(), 16);
}

using V4l2Driver = PluginFixture;

TEST_F(V4l2Driver, AJetsonIsFoundUnderEachName) {
  for (const std::string_view node : v4l2::jetson::encoder_nodes) {
    behaviour.node = node;
    open();
    EXPECT_NE(encoder->description().find(node), std::string::npos);
  }
  behaviour.node = "";
  EXPECT_FAULT(unavailable, "Orin Nano", open());
}

TEST_F(V4l2Driver, AKernelDriverKeepsTheQuantiserInWhateverWayItHas) {
  behaviour = {.kernel = true, .missing_controls = {V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE}};
  config.options.qp = 30;
  open();
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_MIN_QP), 30);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_MAX_QP), 30);

  behaviour.missing_controls.insert(V4L2_CID_MPEG_VIDEO_H264_MIN_QP);
  EXPECT_FAULT(unavailable, "has no setting for the quantiser", open());
  config.options.qp.reset();
  open();
  EXPECT_GT(record.controls.at(V4L2_CID_MPEG_VIDEO_BITRATE), 0);
}

TEST_F(V4l2Driver, Wave5HasOneQuantiserForAllFrames) {
  behaviour = {.kernel = true, .missing_controls = {V4L2_CID_MPEG_VIDEO_H264_P_FRAME_QP}};
  config.options.qp = 30;
  open();
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_I_FRAME_QP), 30);
  EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE), 0);
}

TEST_F(V4l2Driver, ARaspberryPiStartsWithAnyBitrateOrQuantiser) {
  behaviour = {.kernel = true,
               .driver = "bcm2835-codec",
               .missing_controls = {V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE,
                                    V4L2_CID_MPEG_VIDEO_H264_I_FRAME_QP},
               .highest_level = V4L2_MPEG_VIDEO_H264_LEVEL_5_1};
  for (const EncodeOptions& options :
       {EncodeOptions{.bitrate = 100'000}, EncodeOptions{.bitrate = 25'000'000},
        EncodeOptions{.qp = 40}}) {
    config.options = options;
    open();
    send(2);
    encoder->flush(keep);
    expect_packets(2, {0});
    EXPECT_EQ(record.controls.at(V4L2_CID_MPEG_VIDEO_H264_PROFILE),
              V4L2_MPEG_VIDEO_H264_PROFILE_HIGH);
  }
}

TEST_F(V4l2Driver, WhatAJetsonPrintsStaysOutOfAVideoOnStandardOutput) {
  behaviour.prints = true;
  for (const bool beside : {true, false}) {
    config.beside_standard_output = beside;
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    open();
    encoder.reset();
    const std::string output = testing::internal::GetCapturedStdout();
    const std::string errors = testing::internal::GetCapturedStderr();
    EXPECT_EQ(beside ? errors : output, "Opening in BLOCKING MODE\nClosing\n");
    EXPECT_EQ(beside ? output : errors, "");
  }
}

TEST(V4l2Coding, NamesTheLevelAsTheKernelDoes) {
  const auto level = [](Codec codec, Size size, int fps, int64_t bitrate = 0) {
    return v4l2::coding_for({codec, {&find_format("nv12"), size}, {fps, 1}, {.bitrate = bitrate}})
        .level.value;
  };
  EXPECT_EQ(level(Codec::h264, {176, 144}, 15), V4L2_MPEG_VIDEO_H264_LEVEL_4_1);
  EXPECT_EQ(level(Codec::h264, {1920, 1080}, 60, 8'000'000), V4L2_MPEG_VIDEO_H264_LEVEL_4_2);
  EXPECT_EQ(level(Codec::h264, {2064, 1544}, 100), V4L2_MPEG_VIDEO_H264_LEVEL_5_2);
  EXPECT_EQ(level(Codec::hevc, {1920, 1080}, 30, 8'000'000), V4L2_MPEG_VIDEO_HEVC_LEVEL_4_1);
  EXPECT_EQ(level(Codec::hevc, {2064, 1544}, 100), V4L2_MPEG_VIDEO_HEVC_LEVEL_5_1);
  EXPECT_EQ(level(Codec::hevc, {2064, 1544}, 100, 150'000'000), V4L2_MPEG_VIDEO_HEVC_LEVEL_5_2);
}

TEST(V4l2Layout, PlanesLieWhereTheDriverSays) {
  std::vector<uint8_t> first(64 * 32 * 3 / 2);
  std::vector<uint8_t> second(128 * 16);
  v4l2::Format format{.size = {48, 32}, .planes = {{{64}, {128}}}};
  const auto planes = [&](const char* name) {
    return v4l2::planes_in({first, second}, format, {&find_format(name), {40, 24}});
  };
  EXPECT_EQ(planes("nv12")[1].data, &first[64 * 32]);
  EXPECT_EQ(planes("i420")[2].data, &first[64 * 32 + 32 * 16]);
  EXPECT_EQ(planes("i420")[2].pitch, 32);
  EXPECT_FAULT(unavailable, "cannot hold", planes("p010"));
  format.plane_count = 2;
  EXPECT_EQ(planes("nv12")[1].data, second.data());
  EXPECT_EQ(planes("nv12")[1].pitch, 128);
  second.pop_back();
  EXPECT_FAULT(unavailable, "cannot hold", planes("nv12"));
}

}  // namespace
