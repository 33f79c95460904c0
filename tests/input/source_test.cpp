#include "capture/open_source.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <numeric>
#include <random>

#include "frame/access.hpp"
#include "input/pictures/writers.hpp"
#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

class Sources : public testing::Test {
 protected:
  std::unique_ptr<Source> open(const std::string& content, SourceOptions options = {}) const {
    options.device = device_cpu;
    return open_source(scratch_.write("input", content), options);
  }

  /// The first plane of every frame, rows joined.
  static std::string drain(Source& source) {
    std::string text;
    while (const std::optional<Frame> frame = source.read({})) {
      const Access access(*frame, Mode::read);
      const auto [row_bytes, rows] = frame->spec().extent(0);
      for (int y = 0; y < rows; ++y) {
        text.append(reinterpret_cast<const char*>(access.image().planes[0].row(y)), row_bytes);
      }
    }
    return text;
  }

 private:
  testing_support::Scratch scratch_;
};

TEST_F(Sources, HeaderlessFramesLoseTheirOffsetAndPadding) {
  const SourceOptions options{&find_format("gray8"), Size{2, 2}, 3, 100'000};
  EXPECT_EQ(drain(*open(std::string(100'000, '#') + "ab.cd.ef.gh.", options)), "abcdefgh");
  EXPECT_FAULT(input, "nothing after the offset", open("ab.cd.", options));
}

TEST_F(Sources, LargeFramesThatAreReadInPartsComeWholeAndInOrder) {
  const SourceOptions options{&find_format("gray8"), Size{2063, 1001}, 0, 7};
  std::string frames(size_t{3} * 2063 * 1001, 0);
  std::ranges::generate(
      frames, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  EXPECT_TRUE(drain(*open("offset:" + frames, options)) == frames);
}

TEST_F(Sources, Y4mDescribesItself) {
  const auto source = open(
      "YUV4MPEG2 W2 H2 F30000:1001 Ip A0:0 C420mpeg2 XCOLORRANGE=FULL XMATRIX=BT601\nFRAME "
      "Xa\nabcd..FRAME\nefgh..");
  EXPECT_EQ(source->info().rate, (FrameRate{30000, 1001}));
  EXPECT_EQ(source->info().spec.colour, (Colour{Matrix::bt601, Range::full, Siting::left}));
  EXPECT_EQ(drain(*source), "abcdefgh");
}

TEST_F(Sources, Y4mFieldsAreReadOrRefused) {
  const auto with = [&](const std::string& fields) {
    return open("YUV4MPEG2 W2 H2 " + fields + "\nFRAME\nabcdef")->info().spec.colour;
  };
  EXPECT_EQ(with("XCOLORRANGE=full\r").range, Range::full);
  EXPECT_EQ(with("XYSCSS=420MPEG2").siting, Siting::left);
  EXPECT_FAULT(input, "\"421\"", with("XYSCSS=421"));
  EXPECT_FAULT(input, "BT2020", with("XMATRIX=BT2020"));
}

TEST_F(Sources, OptionsThatCannotApplyAreRefused) {
  EXPECT_FAULT(argument, "set a camera", open("P5 1 1 255 a", {.gain = 2}));
  EXPECT_FAULT(argument, "an offset describes a file",
               open_source("v4l2:/dev/null", {.offset = 2}));
}

TEST_F(Sources, BadY4mNamesItsFault) {
  EXPECT_FAULT(input, "over the limit", open("YUV4MPEG2 W999999 H2\nFRAME\n"));
  EXPECT_FAULT(input, "\"W99999999999\"", open("YUV4MPEG2 W99999999999 H2\nFRAME\n"));
  EXPECT_FAULT(input, "0x2 is empty", open("YUV4MPEG2 H2\nFRAME\n"));
  EXPECT_FAULT(input, "\"440\"", open("YUV4MPEG2 W2 H2 C440\nFRAME\n"));
  EXPECT_FAULT(input, "has no end", open("YUV4MPEG2 W2 H2"));
  EXPECT_FAULT(input, "no frames", open("YUV4MPEG2 W2 H2\n"));
  EXPECT_FAULT(argument, "frame rate", open("YUV4MPEG2 W2 H2 F3000000:1\nFRAME\nabcdef"));
  EXPECT_FAULT(input, "1 x 12 + 8", open("YUV4MPEG2 W2 H2\nFRAME\nabcdefFRAME\nab"));
  EXPECT_FAULT(input, "no FRAME marker",
               drain(*open("YUV4MPEG2 W2 H2\nFRAME\nabcdefFRAMX\nabcdef")));
  EXPECT_FAULT(argument, "holds 2x2 i420",
               open("YUV4MPEG2 W2 H2\nFRAME\nabcdef", {.size = Size{4, 4}}));
}

TEST_F(Sources, MutatedY4mIsReadOrRefused) {
  const std::string valid = "YUV4MPEG2 W2 H2 F25:1 Ip A1:1 C420jpeg\nFRAME\nabcdefFRAME\nghijkl";
  const std::string alphabet = "0129 :\nWHFAC-\xff";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text = valid;
    text.replace(random() % text.size(), random() % 3, random() % 3,
                 alphabet[random() % alphabet.size()]);
    try {
      EXPECT_LE(drain(*open(text)).size(), text.size());
    } catch (const Error& error) {
      EXPECT_TRUE(error.fault() == Fault::input || error.fault() == Fault::argument);
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 1000);
}

TEST(Pipes, ThatStallAnywhereLetAReadTimeOutAndLoseNothing) {
  const testing_support::Scratch scratch;
  const std::string path = scratch.path("pipe");
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  std::string pixels(256, 0);
  std::iota(pixels.begin(), pixels.end(), '\0');
  const auto check = [&](const std::string& header, const std::string& frame,
                         SourceOptions options) {
    SCOPED_TRACE(header + frame);
    std::fstream pipe(path, std::ios::in | std::ios::out);  // So that opening waits for no reader.
    pipe << header << frame << std::flush;
    options.device = device_cpu;
    const std::unique_ptr<Source> source = open_source(path, options);
    EXPECT_TRUE(source->read({}));
    size_t sent = 0;
    for (const size_t part :
         {size_t{0}, size_t{1}, size_t{4}, frame.size() / 2, frame.size() - 1}) {
      pipe << frame.substr(sent, part - sent) << std::flush;
      sent = part;
      for (const int limit : {0, 10}) {
        EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(limit)));
      }
    }
    pipe << frame.substr(sent) << std::flush;
    const Frame second = source->read(Deadline::after_ms(20'000)).value();
    EXPECT_EQ(second.stamp().identity.index, 1);
    EXPECT_EQ(std::memcmp(Access(second, Mode::read).image().planes[0].data, pixels.data(),
                          second.spec().extent(0).row_bytes * second.spec().size.height),
              0);
    pipe.close();
    EXPECT_FALSE(source->read({}));
  };
  for (const bool live : {false, true}) {
    check("", pixels, {.format = &find_format("gray8"), .size = Size{16, 16}, .live = live});
    check("YUV4MPEG2 W16 H16 F100:1\n", "FRAME\n" + pixels + pixels.substr(128), {.live = live});
    check("", "P5 16 16 255\n" + pixels, {.live = live});
    check("", "P5 4 4 255\n" + pixels.substr(0, 16), {.live = live});
    if constexpr (FRAMELANE_HAS_FFMPEG) {
      check("", writers::png({256, 1}, 8, 0, '\0' + pixels), {.live = live});
    }
  }
}

TEST_F(Sources, TheSimulatorMovesAndRepeatsAtAnySize) {
  for (const Size size : {Size{4, 4}, Size{5, 7}, Size{321, 241}}) {
    const SourceOptions options{.size = size, .frames = 400, .device = device_cpu};
    const std::string frames = drain(*open_source("sim:", options));
    const size_t bytes = static_cast<size_t>(size.width) * size.height;
    ASSERT_EQ(frames.size(), 400 * bytes);
    EXPECT_TRUE(frames == drain(*open_source("sim:", options)));
    EXPECT_TRUE(size.width < 100 || frames.substr(0, bytes) != frames.substr(bytes, bytes));
  }
}

}  // namespace
}  // namespace fl
