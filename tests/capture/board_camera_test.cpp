// The cameras of a Jetson and a Raspberry Pi 5, against doubles of their drivers.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdarg>

#include "base/log.hpp"
#include "capture/live_source.hpp"
#include "capture/tegra_double.hpp"
#include "capture/v4l2/camera.hpp"
#include "support/failures.hpp"
#include "v4l2/device.hpp"

namespace fl {
namespace {

class BoardCamera : public testing::Test {
 protected:
  BoardCamera() {
    present = &driver_;
    set_log_handler([this](LogLevel, const std::string& text) { notices_ += text; });
  }
  ~BoardCamera() override { set_log_handler(nullptr); }

  static std::unique_ptr<Source> open(SourceOptions options) {
    options.device = device_cpu;
    options.buffers = 4;
    const v4l2::Calls calls{::open, ioctl_double, ::close};
    return open_live("camera", connect_v4l2("/dev/null", options, calls), options);
  }

  /// What the sensor does, once it streams.
  testing_support::TegraDouble::Sensor sensor_with(const SourceOptions& options) {
    const std::unique_ptr<Source> source = open(options);
    EXPECT_TRUE(source->read({}));
    EXPECT_EQ(source->info().spec.size, driver_.modes[driver_.sensor.mode].size);
    EXPECT_NEAR(source->info().rate.fps(), driver_.sensor.fps, 1e-3);
    return driver_.sensor;
  }

  testing_support::TegraDouble driver_;
  std::string notices_;

 private:
  static int ioctl_double(int /*descriptor*/, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    errno = present->answer(request, va_arg(arguments, void*));
    va_end(arguments);
    return errno == 0 ? 0 : -1;
  }

  static inline testing_support::TegraDouble* present = nullptr;
};

TEST_F(BoardCamera, AFreshJetsonRunsAtItsSensorsDefaults) {
  const auto sensor = sensor_with({});
  EXPECT_EQ(sensor.mode, 0);
  EXPECT_EQ(sensor.fps, 21);
  EXPECT_EQ(sensor.exposure_us, 2495);
  EXPECT_EQ(notices_, "");
}

TEST_F(BoardCamera, AJetsonsExposureGainAndRateReachTheSensor) {
  for (const uint32_t factor : {1'000'000, 1000}) {
    driver_ = testing_support::TegraDouble(factor);
    const auto sensor = sensor_with({.rate = FrameRate{15, 1}, .exposure_us = 8000, .gain = 64});
    EXPECT_EQ(sensor.fps, 15);
    EXPECT_EQ(sensor.exposure_us, 8000);
    EXPECT_EQ(sensor.gain, 64);
  }
  EXPECT_EQ(sensor_with({}).exposure_us, 8000);
  EXPECT_EQ(notices_, "");
  EXPECT_EQ(sensor_with({.rate = FrameRate{50, 1}}).fps, 21);
  EXPECT_NE(notices_.find("gives 21 frames a second, the nearest it can to 50"), std::string::npos);
}

TEST_F(BoardCamera, TheSizeAndTheRateChooseAJetsonsSensorMode) {
  const Size hd{1280, 720};
  EXPECT_EQ(sensor_with({.size = Size{1640, 1232}}).mode, 1);
  EXPECT_EQ(driver_.sensor.fps, 30);
  EXPECT_EQ(sensor_with({.size = hd}).mode, 2);
  EXPECT_EQ(driver_.sensor.fps, 60);
  EXPECT_EQ(sensor_with({.size = hd, .rate = FrameRate{100, 1}}).mode, 3);
  EXPECT_EQ(sensor_with({}).mode, 3);
  EXPECT_EQ(sensor_with({.features = {{"sensor_mode", "1"}}}).mode, 1);
  EXPECT_FAULT(argument, "gives 1640x1232, not 1280x720",
               open({.size = hd, .features = {{"sensor_mode", "1"}}}));
  EXPECT_FAULT(argument, "it offers 3280x2464, 1640x1232", open({.size = Size{640, 480}}));
}

TEST_F(BoardCamera, AJetsonsSamplesAreAtTheTopOfTheirWords) {
  const PixelFormat* const shifted = &find_format("rggb10_shift6");
  EXPECT_EQ(open({})->info().spec.format, shifted);
  EXPECT_EQ(open({.format = &find_format("rggb10")})->info().spec.format, shifted);
  EXPECT_EQ(open({.shift = 4})->info().spec.format, &find_format("rggb10_shift4"));
  EXPECT_EQ(driver_.format.bytesperline, 6592U);
}

TEST_F(BoardCamera, TheTimeShowsTheFramesThatAJetsonLost) {
  driver_.lost = {3, 4, 9};
  driver_.spoilt = {5, 12};
  const std::unique_ptr<Source> source = open({.size = Size{1280, 720}});
  std::vector<int64_t> indices;
  while (indices.size() < 9) indices.push_back(source->read({}).value().stamp().identity.index);
  EXPECT_EQ(indices, (std::vector<int64_t>{0, 1, 2, 6, 7, 8, 10, 11, 13}));
  EXPECT_EQ(source->stats().missed, 3);
  EXPECT_EQ(source->stats().corrupt, 2);
}

TEST_F(BoardCamera, ACameraThatNeverStartsIsAnErrorAndNoPassingLoss) {
  driver_.name = "rp1-cfe";
  driver_.capabilities |= V4L2_CAP_IO_MC;
  driver_.streamon_error = EINVAL;  // "csi2_ch0 node link is not enabled."
  const Deadline soon = Deadline::after_ms(5000);
  EXPECT_FAULT(input, "enable its links", open({})->read(soon));
  {
    const std::unique_ptr<Source> of_a_rig = open({});
    of_a_rig->arm({});
    EXPECT_FAULT(input, "enable its links", of_a_rig->read(soon));
  }

  driver_.capabilities &= ~V4L2_CAP_IO_MC;
  driver_.streamon_error = ENOSPC;
  EXPECT_FAULT(input, "too little bandwidth", open({})->read(soon));
}

}  // namespace
}  // namespace fl
