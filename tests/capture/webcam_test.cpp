// MJPEG, and the choice of a format, against a double of the uvcvideo driver.

#include <gtest/gtest.h>

#include <cstdarg>
#include <cstring>

#include "capture/v4l2/settings.hpp"
#include "input/jpeg_decoder.hpp"
#include "support/failures.hpp"

namespace fl {
namespace {

using JpegBytes = std::vector<uint8_t>;

/// Y, Cb and Cr each rise in their own way, so that a swap or a shift shows.
int sample_at(int plane, double x, double y) {
  return static_cast<int>(plane == 0 ? 2 * x + 2 * y : plane == 1 ? 60 + 2 * x : 220 - 3 * y);
}

JpegBytes make_jpeg(Size size, AVPixelFormat format) {
  const AVCodec* const codec = avcodec_find_encoder(AV_CODEC_ID_MJPEG);
  const ffmpeg::Owned<AVCodecContext> context(avcodec_alloc_context3(codec));
  const ffmpeg::Owned<AVFrame> frame(av_frame_alloc());
  const ffmpeg::Owned<AVPacket> packet(av_packet_alloc());
  context->width = frame->width = size.width;
  context->height = frame->height = size.height;
  frame->format = context->pix_fmt = format;
  context->time_base = {1, 30};
  context->qmin = context->qmax = 1;
  AVDictionary* options = nullptr;
  av_dict_set(&options, "huffman", "default", 0);
  ffmpeg::check(avcodec_open2(context.get(), codec, &options), "open its encoder");
  av_dict_free(&options);
  ffmpeg::check(av_frame_get_buffer(frame.get(), 0), "make a frame");
  for (int plane = 0; plane < 3; ++plane) {
    const int wide = plane > 0 && format != AV_PIX_FMT_YUVJ444P ? 2 : 1;
    const int high = plane > 0 && format == AV_PIX_FMT_YUVJ420P ? 2 : 1;
    for (int y = 0; y * high < size.height; ++y) {
      for (int x = 0; x * wide < size.width; ++x) {
        frame->data[plane][y * frame->linesize[plane] + x] =
            sample_at(plane, (x + 0.5) * wide, (y + 0.5) * high);
      }
    }
  }
  ffmpeg::check(avcodec_send_frame(context.get(), frame.get()), "encode");
  ffmpeg::check(avcodec_receive_packet(context.get(), packet.get()), "encode");
  return {packet->data, packet->data + packet->size};
}

JpegBytes::iterator find_marker(JpegBytes& jpeg, uint8_t marker) {
  return std::ranges::search(jpeg, std::array<uint8_t, 2>{0xff, marker}).begin();
}

JpegBytes without_huffman_tables(JpegBytes jpeg) {
  const auto tables = find_marker(jpeg, 0xc4);
  jpeg.erase(tables, tables + 2 + (tables[2] << 8 | tables[3]));
  return jpeg;
}

class MotionJpeg : public testing::Test {
 protected:
  // Nothing may be printed, whatever the input.
  MotionJpeg() { testing::internal::CaptureStderr(); }
  ~MotionJpeg() override { EXPECT_EQ(testing::internal::GetCapturedStderr(), ""); }

  /// The largest error of a sample, or nothing if the picture is refused.
  std::optional<int> error_of(const JpegBytes& jpeg, Size size = usual) {
    const ImageSpec spec{&find_format("nv12"), size};
    const Layout layout = Layout::continuous(spec);
    std::vector<uint8_t> memory(layout.bytes());
    const Planes planes = layout.planes_at(memory.data());
    if (!decoder_.decode(jpeg, {spec, planes})) return std::nullopt;
    int worst = 0;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const uint8_t* const chroma = planes[1].row(y / 2) + (x & ~1);
        worst = std::max({worst, std::abs(planes[0].row(y)[x] - sample_at(0, x + 0.5, y + 0.5)),
                          std::abs(chroma[0] - sample_at(1, x | 1, y | 1)),
                          std::abs(chroma[1] - sample_at(2, x | 1, y | 1))});
      }
    }
    return worst;
  }

  static constexpr Size usual{64, 48};
  JpegDecoder decoder_;
};

TEST_F(MotionJpeg, DecodesEachSubsamplingWithoutHuffmanTables) {
  for (const AVPixelFormat format :
       {AV_PIX_FMT_YUVJ422P, AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUVJ444P}) {
    for (const Size size : {usual, Size{51, 35}}) {
      JpegBytes jpeg = without_huffman_tables(make_jpeg(size, format));
      ASSERT_EQ(find_marker(jpeg, 0xc4), jpeg.end());
      // The encoder of FFmpeg 4.4 leaves out the last row and column of an odd size's chroma.
      const int most = LIBAVCODEC_VERSION_MAJOR < 59 && size != usual ? 6 : 3;
      EXPECT_LE(error_of(jpeg, size).value_or(255), most) << format << " " << size.width;
    }
  }
}

TEST_F(MotionJpeg, TakesPaddingAndACameraThatSendsNoEnd) {
  JpegBytes jpeg = make_jpeg(usual, AV_PIX_FMT_YUVJ422P);
  EXPECT_LE(error_of({jpeg.begin(), jpeg.end() - 2}).value_or(255), 3);
  EXPECT_FALSE(error_of({jpeg.begin(), jpeg.end() - 100}));
  jpeg.insert(jpeg.end(), {0, 0xff, 0xc0, 0xff, 0xd8, 0});
  EXPECT_LE(error_of(jpeg).value_or(255), 3);
}

TEST_F(MotionJpeg, RefusesAPictureThatIsCutShortOrHasAnotherSize) {
  const JpegBytes whole = without_huffman_tables(make_jpeg(usual, AV_PIX_FMT_YUVJ422P));
  ASSERT_TRUE(error_of(whole));
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_FALSE(error_of({whole.begin(), whole.begin() + length})) << length;
  }
  JpegBytes holed = whole;  // As when USB loses a packet.
  holed.erase(holed.end() - 150, holed.end() - 50);
  EXPECT_FALSE(error_of(holed));
  EXPECT_FALSE(error_of(whole, {64, 40}));
  for (const uint8_t side : {0, 0xff}) {
    JpegBytes absurd = whole;
    std::fill_n(find_marker(absurd, 0xc0) + 5, 4, side);
    EXPECT_FALSE(error_of(absurd));
  }
  EXPECT_LE(error_of(whole).value_or(255), 3);
}

TEST_F(MotionJpeg, DamageAnywhereLeavesTheNextPictureWhole) {
  const JpegBytes whole = without_huffman_tables(make_jpeg(usual, AV_PIX_FMT_YUVJ420P));
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const uint8_t value : {0x00, 0x13, 0xff}) {
      JpegBytes damaged = whole;
      damaged[at] = value;
      error_of(damaged);
    }
    ASSERT_LE(error_of(whole).value_or(255), 3) << at;
  }
}

/// Like most USB 2 webcams, it has large sizes and high rates only as MJPEG.
struct UvcDouble {
  struct Mode {
    uint32_t fourcc;
    Size size;
    std::vector<uint32_t> rates;  ///< The first is the default.
  };

  std::vector<Mode> modes{{V4L2_PIX_FMT_YUYV, {640, 480}, {30, 15}},
                          {V4L2_PIX_FMT_YUYV, {1280, 720}, {10}},
                          {V4L2_PIX_FMT_MJPEG, {640, 480}, {30, 60, 15}},
                          {V4L2_PIX_FMT_MJPEG, {1280, 720}, {30, 10}},
                          {V4L2_PIX_FMT_MJPEG, {1920, 1080}, {30}}};
  const Mode* mode = modes.data();
  uint32_t rate = 30;
  std::optional<int32_t> trigger_mode;

  const Mode* find(uint32_t fourcc, uint32_t width) const {
    const auto found = std::ranges::find_if(modes, [&](const Mode& each) {
      return each.fourcc == fourcc && std::cmp_equal(each.size.width, width);
    });
    return found != modes.end() ? &*found : nullptr;
  }

  bool answer(unsigned long request, v4l2_format& format) {
    v4l2_pix_format& pixels = format.fmt.pix;
    if (request == VIDIOC_S_FMT) {
      mode = find(pixels.pixelformat, pixels.width);
      if (!mode) mode = find(pixels.pixelformat, 640);
      rate = mode->rates.front();
    }
    pixels = {};
    pixels.pixelformat = mode->fourcc;
    pixels.width = mode->size.width;
    pixels.height = mode->size.height;
    pixels.colorspace = V4L2_COLORSPACE_SRGB;
    pixels.ycbcr_enc = V4L2_YCBCR_ENC_709;
    return true;
  }

  bool answer(unsigned long request, v4l2_streamparm& parameters) {
    v4l2_fract& interval = parameters.parm.capture.timeperframe;
    if (request == VIDIOC_S_PARM) {
      rate = std::ranges::min(mode->rates, {}, [&](uint32_t each) {
        return std::abs(1.0 / each - 1.0 * interval.numerator / interval.denominator);
      });
    }
    parameters.parm.capture.capability = V4L2_CAP_TIMEPERFRAME;
    interval = {1, rate};
    return true;
  }

  bool answer(v4l2_frmsizeenum& entry) const {
    uint32_t index = 0;
    for (const Mode& each : modes) {
      if (each.fourcc != entry.pixel_format || index++ != entry.index) continue;
      entry.type = V4L2_FRMSIZE_TYPE_DISCRETE;
      entry.discrete.width = each.size.width;
      entry.discrete.height = each.size.height;
      return true;
    }
    return false;
  }

  bool answer(v4l2_frmivalenum& entry) const {
    const Mode* const asked = find(entry.pixel_format, entry.width);
    if (!asked || entry.index >= asked->rates.size()) return false;
    entry.type = V4L2_FRMIVAL_TYPE_DISCRETE;
    entry.discrete = {1, asked->rates[entry.index]};
    return true;
  }

  bool answer(v4l2_query_ext_ctrl& about) const {
    constexpr uint32_t id = V4L2_CID_USER_BASE + 0x1000;
    const bool next = (about.id & V4L2_CTRL_FLAG_NEXT_CTRL) != 0;
    if (!trigger_mode || !next || (about.id & V4L2_CTRL_ID_MASK) >= id) return false;
    about = {};
    about.id = id;
    about.type = V4L2_CTRL_TYPE_BOOLEAN;
    std::ranges::copy(std::string_view("Trigger Mode"), about.name);
    return true;
  }

  bool answer(unsigned long request, v4l2_ext_control& control) {
    if (!trigger_mode || control.id != V4L2_CID_USER_BASE + 0x1000) return false;
    if (request == VIDIOC_S_EXT_CTRLS) trigger_mode = int32_t{control.value};
    control.value = *trigger_mode;
    return true;
  }

  bool answer(unsigned long request, void* argument) {
    switch (request) {
      case VIDIOC_QUERYCAP: return true;
      case VIDIOC_ENUM_FMT: {
        auto& entry = *static_cast<v4l2_fmtdesc*>(argument);
        entry.pixelformat = entry.index == 0 ? V4L2_PIX_FMT_MJPEG : V4L2_PIX_FMT_YUYV;
        return entry.index < 2;
      }
      case VIDIOC_G_FMT:
      case VIDIOC_S_FMT: return answer(request, *static_cast<v4l2_format*>(argument));
      case VIDIOC_G_PARM:
      case VIDIOC_S_PARM: return answer(request, *static_cast<v4l2_streamparm*>(argument));
      case VIDIOC_ENUM_FRAMESIZES: return answer(*static_cast<v4l2_frmsizeenum*>(argument));
      case VIDIOC_ENUM_FRAMEINTERVALS: return answer(*static_cast<v4l2_frmivalenum*>(argument));
      case VIDIOC_QUERY_EXT_CTRL: return answer(*static_cast<v4l2_query_ext_ctrl*>(argument));
      case VIDIOC_G_EXT_CTRLS:
      case VIDIOC_S_EXT_CTRLS:
        return answer(request, *static_cast<v4l2_ext_controls*>(argument)->controls);
      default: return false;
    }
  }
};

class Webcam : public testing::Test {
 protected:
  Webcam() { present = &driver_; }

  SourceInfo configure(SourceOptions options) {
    static constexpr v4l2::Calls calls{open_double, ioctl_double, [](int) { return 0; }};
    const v4l2::Device device("webcam", calls);
    v4l2::Queue queue(device, v4l2::Queue::Side::capture);
    options.device = device_cpu;
    return v4l2::configure(device, queue, options).info;
  }

  /// Such as "YUYV 640x480 30".
  std::string mode_for(const SourceOptions& options) {
    const SourceInfo info = configure(options);
    const char* const format = driver_.mode->fourcc == V4L2_PIX_FMT_YUYV ? "yuyv" : "nv12";
    EXPECT_EQ(describe(info.spec), describe({&find_format(format), driver_.mode->size}));
    return fmt::format("{} {}x{} {}", v4l2::name_of_fourcc(driver_.mode->fourcc),
                       info.spec.size.width, info.spec.size.height, info.rate.numerator);
  }

  UvcDouble driver_;

 private:
  static int open_double(const char* /*path*/, int /*flags*/, ...) { return INT_MAX; }

  static int ioctl_double(int /*descriptor*/, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    const bool done = present->answer(request, va_arg(arguments, void*));
    va_end(arguments);
    errno = EINVAL;
    return done ? 0 : -1;
  }

  static inline UvcDouble* present = nullptr;
};

TEST_F(Webcam, TakesMjpegOnlyWhereTheSizeOrTheRateNeedsIt) {
  const Size hd{1280, 720};
  const auto from_default = [&](const SourceOptions& options) {
    driver_.mode = driver_.modes.data();
    return mode_for(options);
  };
  EXPECT_EQ(from_default({}), "YUYV 640x480 30");
  EXPECT_EQ(from_default({.rate = FrameRate{15, 1}}), "YUYV 640x480 15");
  EXPECT_EQ(from_default({.size = hd, .rate = FrameRate{10, 1}}), "YUYV 1280x720 10");
  EXPECT_EQ(from_default({.size = hd, .rate = FrameRate{30, 1}}), "MJPG 1280x720 30");
  EXPECT_EQ(from_default({.size = Size{1920, 1080}}), "MJPG 1920x1080 30");
  EXPECT_EQ(from_default({.rate = FrameRate{60, 1}}), "MJPG 640x480 60");
  EXPECT_EQ(mode_for({}), "MJPG 640x480 60");
  EXPECT_EQ(mode_for({.format = &find_format("yuyv"), .rate = FrameRate{30, 1}}),
            "YUYV 640x480 30");
}

TEST_F(Webcam, GivesTheFormatThatIsNamedWithItsOwnColours) {
  EXPECT_EQ(
      mode_for({.format = &find_format("yuyv"), .size = Size{1280, 720}, .rate = FrameRate{30, 1}}),
      "YUYV 1280x720 10");
  EXPECT_EQ(configure({}).spec.colour, (Colour{Matrix::bt709, Range::limited}));
  EXPECT_EQ(configure({.fourcc = "MJPG"}).spec.colour,
            (Colour{Matrix::bt601, Range::full, Siting::center}));
  EXPECT_FAULT(argument, "does not give uyvy; it offers nv12 (MJPG) or yuyv (YUYV)",
               configure({.format = &find_format("uyvy")}));
  EXPECT_FAULT(argument, "it offers 640x480 or 1280x720",
               configure({.format = &find_format("yuyv"), .size = Size{1920, 1080}}));
}

TEST_F(Webcam, ATriggerControlStaysOnAndTheRateOnlyStatesItsRate) {
  EXPECT_FAULT(argument, "if its driver has a control", configure({.trigger = "Line1"}));
  EXPECT_EQ(configure({.trigger = "off"}).pacing, Pacing::free_running);

  driver_.trigger_mode = 0;
  EXPECT_FAULT(argument, "set its control 'trigger_mode'", configure({.trigger = "software"}));
  const SourceInfo unstated = configure({.features = {{"trigger_mode", "1"}}});
  EXPECT_EQ(unstated.pacing, Pacing::hardware_trigger);
  EXPECT_FALSE(unstated.rate_is_known);

  const SourceInfo stated = configure({.rate = FrameRate{16, 1}});
  EXPECT_EQ(stated.pacing, Pacing::hardware_trigger);
  EXPECT_EQ(stated.source_rate().fps, 16);
  EXPECT_TRUE(stated.rate_is_known);
  EXPECT_EQ(driver_.rate, 30U);

  EXPECT_EQ(configure({.trigger = "off"}).pacing, Pacing::free_running);
  EXPECT_EQ(driver_.trigger_mode, 0);
}

}  // namespace
}  // namespace fl
