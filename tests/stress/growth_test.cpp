// Ten times the frames or the pixels take at most ten times the memory, and thirty times the time.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <functional>

#include "stress/recording.hpp"
#include "stress/resources.hpp"
#include "support/scratch.hpp"

namespace stress {
namespace {

using testing_support::Scratch;

class Growth : public testing::Test {
 protected:
  ~Growth() override {
    fmt::print("Ten times the work took up to {:.1f}x the CPU time and {:.1f}x the memory.\n",
               steepest_time_, steepest_memory_);
  }

  /// Anything quadratic takes a hundred times as long. The allowance is for what a busy machine and
  /// a smaller share of its caches do even to CPU time.
  void expect_at_most_tenfold(const std::function<void(int scale)>& job) {
    constexpr double time_allowance = 3;
    const auto measure = [&](int scale) {
      take_peak_new_bytes();
      const std::clock_t start = std::clock();
      job(scale);
      const auto time = static_cast<double>(std::clock() - start);
      return std::pair(time, static_cast<double>(take_peak_new_bytes()));
    };
    job(1);
    const auto [time, bytes] = measure(1);
    double growth = INFINITY;
    for (int tries = 0; tries < 3 && growth > 10 * time_allowance; ++tries) {
      const auto [longer, more] = measure(10);
      growth = longer / time;
      ASSERT_LE(more, 10 * bytes);
      steepest_memory_ = std::max(steepest_memory_, more / bytes);
    }
    EXPECT_LE(growth, 10 * time_allowance);
    steepest_time_ = std::max(steepest_time_, growth);
  }

 private:
  double steepest_time_ = 0;
  double steepest_memory_ = 0;
};

TEST_F(Growth, OfRecordingsWithTheirFramesAndTheirPixels) {
  const Scratch folder;
  for (const char* name : {"a.mp4", "a.mkv", "a.y4m", "a.h264"}) {
    for (const bool live : {false, true}) {
      SCOPED_TRACE(fmt::format("{}, live: {}", name, live));
      const auto record = [&](int frames, int width, int height) {
        std::filesystem::remove(folder.path(name));
        Recording recording(folder.path(name), width, height, FL_DEVICE_CPU, live);
        recording.push(frames);
        recording.finish();
      };
      expect_at_most_tenfold([&](int scale) { record(200 * scale, 16, 16); });
      expect_at_most_tenfold([&](int scale) { record(5, 160, 96 * scale); });
    }
  }
}

TEST_F(Growth, OfDevelopingWithWidthAndHeight) {
  for (const fl_demosaic method : {FL_DEMOSAIC_MALVAR, FL_DEMOSAIC_BEST}) {
    for (const char* format : {"bggr8", "rggb12_mipi"}) {
      SCOPED_TRACE(fmt::format("{}, method {}", format, method));
      const auto develop = [&](int width, int height) {
        auto options = filled<fl_develop_options>(fl_develop_options_init);
        options.demosaic = method;
        options.threads = 1;
        Bytes pixels(size_t{2} * width * height, 99);
        const fl_plane plane{pixels.data(), 0};
        const fl_frame_spec from = spec_of(format, width, height);
        const fl_frame_spec to = spec_of("nv12", width, height);
        must(fl_develop(made<fl_developer>(fl_developer_create, FL_DEVICE_CPU, &options).get(),
                        made<fl_frame>(fl_frame_wrap, &from, &plane, 1, nullptr, nullptr).get(),
                        made<fl_frame>(fl_frame_create, &to).get(), FL_HOST));
      };
      expect_at_most_tenfold([&](int scale) { develop(256 * scale, 256); });
      expect_at_most_tenfold([&](int scale) { develop(256, 256 * scale); });
    }
  }
}

TEST_F(Growth, OfSourcesAndReadbacksWithTheirFrames) {
  const Scratch folder;
  const std::string path = folder.write("a.raw", std::string(size_t{64} * 20'000, 'x'));
  expect_at_most_tenfold([&](int scale) {
    auto options = filled<fl_source_options>(fl_source_options_init);
    options.format = "gray8";
    options.width = options.height = 8;
    options.frames = 2000 * scale;
    options.device = FL_DEVICE_CPU;
    const fl_frame_spec spec = spec_of("gray8", 8, 8);
    const auto source = made<fl_source>(fl_source_open, path.c_str(), &options);
    const auto ring = made<fl_readback>(fl_readback_create, &spec, 2);
    for (int i = 0; i < options.frames; ++i) {
      must(
          fl_readback_submit(ring.get(), made<fl_frame>(fl_source_read, source.get(), 0).get(), 0));
      made<fl_frame>(fl_readback_receive, ring.get(), 0);
    }
  });
}

}  // namespace
}  // namespace stress
