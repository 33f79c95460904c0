#include "encode/nvenc_fixture.hpp"
#include "support/claimed_gpu.hpp"

namespace {

using namespace framelane;
using nvenc_double::Behaviour;

class NvencOpening : public testing_support::NvencFixture {
 protected:
  /// Opens a recorder on such a driver, while another one is recording.
  void expect_refusal(const Behaviour& driver, const char* words) {
    SCOPED_TRACE(driver.failing_function + ": " + words);
    packets.clear();
    const RecorderOptions wanted = std::exchange(options, ordinary_);
    Recorder other = open();
    push(other, 1);
    options = wanted;
    const int64_t allocations = counters().allocations;

    play(driver);
    EXPECT_ERROR(FL_ERROR_UNAVAILABLE, words, open());
    play({});
    EXPECT_EQ(record.open_sessions, 1);
    EXPECT_EQ(counters().allocations, allocations);

    push(other, 1);
    other.finish();
    EXPECT_TRUE(packets == (std::vector{packet_of(picture, true), packet_of(picture, false)}));
  }

 private:
  void play(const Behaviour& driver) {
    const std::lock_guard lock(nvenc_double::state().mutex);
    behaviour = driver;
  }

  RecorderOptions ordinary_ = options;
};

TEST_F(NvencOpening, AnOldDriverIsNamed) {
  expect_refusal({.version = 8 << 4}, "driver is too old");
}

TEST_F(NvencOpening, AGpuWithoutNvencIsNamed) {
  for (const NVENCSTATUS status : {NV_ENC_ERR_UNSUPPORTED_DEVICE, NV_ENC_ERR_NO_ENCODE_DEVICE}) {
    expect_refusal({.failing_function = "open_session", .failure = status}, "GPU 0 has no NVENC");
  }
}

TEST_F(NvencOpening, TheSessionCapIsNamed) {
  for (const NVENCSTATUS status : {NV_ENC_ERR_OUT_OF_MEMORY, NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY}) {
    expect_refusal({.session_cap = 1, .at_the_cap = status}, "cap on NVENC sessions");
  }
}

TEST_F(NvencOpening, AMissingCodecIsNamed) {
  options.encode.codec = Codec::hevc;
  expect_refusal({.has_hevc = false}, "has no HEVC");
}

TEST_F(NvencOpening, AnUnsupportedSizeIsNamed) {
  options.size = {32, 32};
  expect_refusal({}, "does not support the size 32x32 in H.264");
  options.size = {4098, 64};
  expect_refusal({}, "does not support the size 4098x64 in H.264");
  options.size = {32768, 32768};
  expect_refusal({}, "at most 8192 pixels");
}

TEST_F(NvencOpening, RefusedSettingsAreNotTakenForTheCap) {
  options.encode.bitrate = 1'000'000'000;
  expect_refusal({}, "with these settings");
}

TEST_F(NvencOpening, EachStepCanFail) {
  for (const char* function :
       {"get_version", "list_functions", "open_session", "get_preset", "initialise", "set_streams",
        "create_output", "get_parameter_sets"}) {
    expect_refusal({.failing_function = function}, "could not start NVENC on GPU 0");
  }
  // libavcodec takes a failed question for a no.
  for (const char* function : {"count_codecs", "list_codecs", "get_capability"}) {
    expect_refusal({.failing_function = function}, "has no NVENC");
  }
}

TEST_F(NvencOpening, AutoDoesNotAskAChipThatIsMadeWithoutIt) {
  options.encode.encoder = "auto";
  const int usual = testing_support::claimed_capability.exchange(90);
  const Recorder recorder = open();
  testing_support::claimed_capability = usual;
  EXPECT_STREQ(recorder.stats().encoder, "cuda");
  EXPECT_EQ(record.open_sessions, 0);
}

TEST_F(NvencOpening, AutoTakesItUntilTheCapAndThenSaysWhyNot) {
  behaviour.session_cap = 1;
  options.encode.encoder = "auto";
  Recorder first = open();
  EXPECT_STREQ(first.stats().encoder, "nvenc");

  static std::string notices;
  notices.clear();
  fl_set_log_callback([](fl_log_level, const char* message, void*) { notices += message; },
                      nullptr);
  Recorder second = open();
  fl_set_log_callback(nullptr, nullptr);
  EXPECT_STRNE(second.stats().encoder, "nvenc");
  EXPECT_NE(notices.find("nvenc: the driver's cap on NVENC sessions"), std::string::npos)
      << notices;
  push(second, 3);
  second.finish();
  EXPECT_EQ(packets.size(), 3);

  first.finish();
  EXPECT_STREQ(open().stats().encoder, "nvenc");
}

}  // namespace
