#include <cuda.h>
#include <dlfcn.h>

#include <future>
#include <set>

#include "encode/nvenc_fixture.hpp"
#include "support/kernels.hpp"

namespace {

using namespace framelane;
using namespace testing_support;

class NvencRecording : public NvencFixture {
 protected:
  /// Pushes a frame that is all `level`, but only once a stalled stream has got to it.
  static void push_late(Recorder& recorder, const CudaStream& stream, uint8_t level) {
    const Frame frame = recorder.acquire();
    {
      const WriteAccess pixels = frame.write(stream);
      stall(stream, 50'000);
      fill(stream, {pixels.data(0), pixels.pitch(0), size.width, size.height}, level * 0x01010101U);
      fill(stream, {pixels.data(1), pixels.pitch(1), size.width, size.height / 2},
           level * 0x01010101U);
    }
    recorder.push(frame);
  }

  std::string flat_packet(uint8_t level, bool key) const {
    return packet_of(Bytes(picture.size(), level), key);
  }
};

bool same(const GUID& a, const GUID& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

TEST_F(NvencRecording, TenBitsReachMain10Untouched) {
  options.format = "p010";
  options.encode.depth = 10;
  picture = coded_bytes("nv12", {0, 0, 2 * size.width, size.height});
  for (size_t i = 0; i < picture.size(); i += 2) picture[i] &= 0xc0;
  Recorder recorder = open();
  push(recorder, 1);
  recorder.finish();
  EXPECT_TRUE(packets == std::vector{packet_of(picture, true)});
  EXPECT_TRUE(same(record.config.profileGUID, NV_ENC_HEVC_PROFILE_MAIN10_GUID));
}

TEST_F(NvencRecording, EachFrameGivesOnePacketOfItsOwnPixels) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    for (const int count : {0, 1, 2, 50}) {
      packets.clear();
      options.encode.codec = codec;
      Recorder recorder = open();
      for (int i = 0; i < count; ++i) {
        picture.front() = picture.back() = i;
        recorder.push(picture.data());
      }
      recorder.finish();
      ASSERT_EQ(std::ssize(packets), count);
      for (int i = 0; i < count; ++i) {
        picture.front() = picture.back() = i;
        EXPECT_TRUE(packets[i] == packet_of(picture, i == 0)) << "frame " << i;
      }
    }
    EXPECT_TRUE(same(record.parameters.encodeGUID,
                     codec == Codec::h264 ? NV_ENC_CODEC_H264_GUID : NV_ENC_CODEC_HEVC_GUID));
  }
}

TEST_F(NvencRecording, APacketDoesNotWaitForTheNextFrame) {
  std::promise<void> delivered;
  options.on_packet = [&](const fl_packet& /*packet*/) { delivered.set_value(); };
  Recorder recorder("", options);
  push(recorder, 1);
  EXPECT_EQ(delivered.get_future().wait_for(std::chrono::seconds(10)), std::future_status::ready);
}

TEST_F(NvencRecording, ALentFrameIsReadWhereItIs) {
  Recorder recorder = open();
  const Frame frame = recorder.acquire();
  copy(Frame::wrap({size, "nv12"}, {{picture.data(), 0}}), frame);
  recorder.push(frame);
  recorder.finish();

  const CudaStream stream;
  const ReadAccess pixels = frame.read(stream);
  EXPECT_EQ(frame.spec().memory, Memory::device);
  ASSERT_EQ(record.registrations.size(), 1);
  EXPECT_EQ(record.registrations[0].address, pixels.data());
  EXPECT_EQ(record.registrations[0].pitch, pixels.pitch());
  EXPECT_EQ(pixels.data(1), pixels.row(size.height));
  EXPECT_EQ(pixels.pitch(1), pixels.pitch());
  EXPECT_TRUE(packets.at(0) == packet_of(picture, true));
}

TEST_F(NvencRecording, ItWorksInThePrimaryContextOnAStreamOfItsOwn) {
  const CudaStream stream;  // The runtime makes the primary context current.
  const auto get_context = reinterpret_cast<decltype(&cuCtxGetCurrent)>(
      ::dlsym(::dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxGetCurrent"));
  const Recorder recorder = open();
  CUcontext primary = nullptr;
  get_context(&primary);
  EXPECT_EQ(record.context, primary);
  unsigned flags = 0;
  cuda_check(cudaStreamGetFlags(static_cast<cudaStream_t>(record.stream), &flags));
  EXPECT_EQ(flags, cudaStreamNonBlocking);
}

TEST_F(NvencRecording, ItReadsBehindAStalledProducer) {
  const CudaStream stream;
  Recorder recorder = open();
  for (int i = 0; i < 8; ++i) push_late(recorder, stream, 100 + i);
  recorder.finish();
  for (int i = 0; i < 8; ++i) EXPECT_TRUE(packets.at(i) == flat_packet(100 + i, i == 0)) << i;
}

TEST_F(NvencRecording, TheStallWouldShowAReaderThatIgnoresTheStream) {
  if (launches_may_block()) GTEST_SKIP() << "needs launches that do not block";
  behaviour.ignores_the_stream = true;
  const CudaStream stream;
  Recorder recorder = open();
  for (int i = 0; i < 4; ++i) push_late(recorder, stream, 200 + i);
  recorder.finish();
  EXPECT_FALSE(packets.at(3) == flat_packet(203, false));
}

TEST_F(NvencRecording, EachBufferIsRegisteredOnce) {
  Recorder recorder = open();
  push(recorder, 200);
  recorder.finish();
  std::set<const void*> addresses;
  for (const auto& registration : record.registrations) addresses.insert(registration.address);
  EXPECT_EQ(addresses.size(), record.registrations.size());
  EXPECT_LE(addresses.size(), 6);
  EXPECT_EQ(packets.size(), 200);
}

TEST_F(NvencRecording, KeyFramesComeByIntervalAndOnDemand) {
  options.encode.gop = 5;
  Recorder recorder = open();
  push(recorder, 7);
  recorder.request_key_frame();
  push(recorder, 3);
  recorder.finish();
  EXPECT_EQ(keys, (std::vector<size_t>{0, 5, 7}));
  EXPECT_TRUE(packets.at(7) == packet_of(picture, true));
}

TEST_F(NvencRecording, EveryFrameCanBeAKeyFrame) {
  options.encode.gop = 1;
  Recorder recorder = open();
  push(recorder, 3);
  recorder.finish();
  EXPECT_EQ(keys, (std::vector<size_t>{0, 1, 2}));
}

TEST_F(NvencRecording, TheBitrateChangesAtTheNextFrame) {
  options.encode.bitrate = 4'000'000;
  Recorder recorder = open();
  push(recorder, 2);
  recorder.set_bitrate(1'000'000);
  push(recorder, 2);
  recorder.finish();
  EXPECT_EQ(record.bitrates, (std::vector<uint32_t>{4'000'000, 4'000'000, 1'000'000, 1'000'000}));
  EXPECT_EQ(record.config.rcParams.maxBitRate, 1'000'000);
  EXPECT_EQ(keys, (std::vector<size_t>{0, 2}));
}

TEST_F(NvencRecording, TheBitrateCannotOutgrowTheLevel) {
  options.encode.bitrate = 4'000'000;
  Recorder recorder = open();
  recorder.set_bitrate(70'000'000);
  push(recorder, 1);
  recorder.finish();
  EXPECT_EQ(record.bitrates, (std::vector<uint32_t>{50'000'000}));
}

TEST_F(NvencRecording, AQpGetsALowerLevelWhereTheHighestIsRefused) {
  options.size = {2064, 1544};
  options.fps = 100;
  options.encode.qp = 20;
  open();
  EXPECT_EQ(record.config.encodeCodecConfig.h264Config.level, 62);
  behaviour.highest_bitrate = 240'000'000;
  open();
  EXPECT_EQ(record.config.encodeCodecConfig.h264Config.level, 52);
  EXPECT_EQ(record.config.rcParams.minQP.qpInterP, 20);
}

TEST_F(NvencRecording, ChromaIsMovedToWhereTheStreamSaysItIs) {
  options.colour.siting = Siting::center;
  EXPECT_EQ(open().acquire().spec().colour.siting, Siting::left);
}

TEST_F(NvencRecording, TheOptionsAndTheColourReachTheDriver) {
  const NV_ENC_RC_PARAMS& rate = record.config.rcParams;
  const auto& tags = record.config.encodeCodecConfig.h264Config.h264VUIParameters;
  open();
  EXPECT_TRUE(same(record.parameters.presetGUID, NV_ENC_PRESET_P4_GUID));
  EXPECT_TRUE(same(record.config.profileGUID, NV_ENC_H264_PROFILE_HIGH_GUID));
  EXPECT_EQ(rate.rateControlMode, NV_ENC_PARAMS_RC_VBR);
  EXPECT_TRUE(rate.enableMinQP);
  EXPECT_EQ(rate.minQP.qpInterP, 18);
  EXPECT_EQ(rate.initialRCQP.qpIntra, 18);
  EXPECT_EQ(rate.averageBitRate, 50'000'000);
  EXPECT_EQ(rate.maxBitRate, 50'000'000);
  EXPECT_EQ(rate.vbvBufferSize, 62'500'000);
  EXPECT_EQ(record.config.encodeCodecConfig.h264Config.level, NV_ENC_LEVEL_H264_41);
  EXPECT_EQ(record.config.encodeCodecConfig.h264Config.sliceModeData, 1);
  EXPECT_EQ(record.config.gopLength, 60);
  EXPECT_EQ(tags.colourMatrix, 1);
  EXPECT_EQ(tags.videoFullRangeFlag, 0);

  options.fps = 25;
  options.colour = {Matrix::bt601, Range::full};
  options.encode.preset = Preset::fast;
  options.encode.qp = 30;
  open();
  EXPECT_TRUE(same(record.parameters.presetGUID, NV_ENC_PRESET_P1_GUID));
  EXPECT_EQ(rate.rateControlMode, NV_ENC_PARAMS_RC_CONSTQP);
  EXPECT_EQ(rate.constQP.qpInterP, 30);
  EXPECT_EQ(rate.constQP.qpIntra, 30);
  EXPECT_EQ(record.parameters.frameRateNum, 25 * record.parameters.frameRateDen);
  EXPECT_EQ(tags.colourMatrix, 6);
  EXPECT_EQ(tags.videoFullRangeFlag, 1);
}

TEST_F(NvencRecording, AFailureReachesTheCallerAndFreesTheFrame) {
  for (const char* function : {"register_input", "map_input", "encode", "lock_output"}) {
    behaviour.failing_function = function;
    Recorder recorder = open();
    const Frame frame = recorder.acquire();
    recorder.push(frame);
    EXPECT_ERROR(FL_ERROR_INTERNAL, "encode a frame", recorder.finish()) << function;
    EXPECT_EQ(record.open_sessions, 0);
    frame.wait();
  }
}

}  // namespace
