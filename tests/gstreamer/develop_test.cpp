#include <gst/controller/controller.h>

#include <map>

#include "gstreamer/harness.hpp"

namespace {

using namespace framelane;
using namespace testing_support;

class GstDevelop : public Elements {
 protected:
  static std::string mosaic_caps(const std::string& format = "bggr", Size size = usual) {
    return "video/x-bayer,framerate=100/1,format=" + format +
           ",width=" + std::to_string(size.width) + ",height=" + std::to_string(size.height);
  }

  /// What the library makes of the same pixels, in the layout that GStreamer expects of `format`.
  static Bytes expected(const FrameSpec& spec, Bytes pixels, size_t pitch, GstVideoFormat format,
                        const char* ours, const DevelopOptions& options = {}) {
    const Size size = developed_size(spec, ours, options);
    GstVideoInfo info;
    gst_video_info_set_format(&info, format, size.width, size.height);
    Bytes result(info.size);
    const auto plane = [&](int i) {
      return Plane{&result[info.offset[i]], static_cast<size_t>(info.stride[i])};
    };
    const FrameSpec target{size, ours};
    const guint planes = GST_VIDEO_INFO_N_PLANES(&info);
    Developer(options, GetParam() == "cpu" ? cpu : 0)
        .develop(Frame::wrap(spec, {{pixels.data(), pitch}}),
                 planes == 1   ? Frame::wrap(target, {plane(0)})
                 : planes == 2 ? Frame::wrap(target, {plane(0), plane(1)})
                               : Frame::wrap(target, {plane(0), plane(1), plane(2)}));
    return result;
  }

  Bytes expected_rgba(const DevelopOptions& options) const {
    return expected({usual, "bggr8"}, raw_, 0, GST_VIDEO_FORMAT_RGBA, "rgba", options);
  }

  Bytes develop(GstBuffer* buffer) {
    EXPECT_EQ(push(buffer), GST_FLOW_OK);
    const Ref<GstBuffer> result(gst_harness_try_pull(harness()));
    return result ? bytes_of(result.get()) : Bytes();
  }

  static constexpr Size usual{64, 48};
  const Bytes raw_ = noise(size_t{64} * 48);
};

INSTANTIATE_TEST_SUITE_P(, GstDevelop, devices, device_name);

TEST_P(GstDevelop, AMosaicBecomesTaggedNv12AndKeepsItsTimes) {
  open("framelanedevelop", mosaic_caps());
  ASSERT_EQ(push(buffer_of(raw_, 7)), GST_FLOW_OK);
  const Ref<GstBuffer> result = pull();
  EXPECT_TRUE(
      gives("video/x-raw,format=NV12,width=64,height=48,framerate=100/"
            "1,colorimetry=bt709,chroma-site=mpeg2"));
  EXPECT_EQ(GST_BUFFER_PTS(result.get()), 7 * period);
  EXPECT_EQ(GST_BUFFER_DURATION(result.get()), period);
  EXPECT_EQ(bytes_of(result.get()),
            expected({usual, "bggr8"}, raw_, 0, GST_VIDEO_FORMAT_NV12, "nv12"));
}

TEST_P(GstDevelop, TakesEveryPatternAtEveryDepth) {
  for (const std::string pattern : {"bggr", "rggb", "grbg", "gbrg"}) {
    for (const int bits : {10, 12, 14, 16}) {
      for (const bool big : {false, true}) {
        Bytes words = noise(raw_.size() * 2);
        for (size_t i = big ? 0 : 1; i < words.size(); i += 2) words[i] >>= 16 - bits;
        const std::string name = pattern + std::to_string(bits);
        open("framelanedevelop", mosaic_caps(name + (big ? "be" : "le")), "video/x-raw,format=RGB");
        EXPECT_EQ(develop(buffer_of(words)), expected({usual, name + (big ? "be" : "")}, words, 0,
                                                      GST_VIDEO_FORMAT_RGB, "rgb"))
            << name << big;
      }
    }
  }
}

TEST_P(GstDevelop, WritesEachFormatThatIsAskedFor) {
  for (const auto& [theirs, ours] : std::map<std::string, const char*>{{"I420", "i420"},
                                                                       {"P010_10LE", "p010"},
                                                                       {"I420_10LE", "i010"},
                                                                       {"BGRx", "bgra"},
                                                                       {"BGR", "bgr"},
                                                                       {"RGBP", "rgb_planar"},
                                                                       {"GRAY8", "gray8"},
                                                                       {"GRAY16_BE", "gray16be"}}) {
    open("framelanedevelop", mosaic_caps(), "video/x-raw,format=" + theirs);
    EXPECT_EQ(
        develop(buffer_of(raw_)),
        expected({usual, "bggr8"}, raw_, 0, gst_video_format_from_string(theirs.c_str()), ours))
        << theirs;
  }
}

TEST_P(GstDevelop, FindsAMosaicsStrideWithOrWithoutAMeta) {
  const Size odd{61, 47};
  for (const size_t stride : {61, 64, 100}) {
    const Bytes padded = noise(stride * odd.height);
    open("framelanedevelop", mosaic_caps("rggb", odd), "video/x-raw,format=RGBA");
    GstBuffer* const buffer = buffer_of(padded);
    if (stride == 100) {
      gst_buffer_prepend_memory(buffer, gst_allocator_alloc(nullptr, 10, nullptr));
      std::array<gsize, 4> offsets{10};
      std::array<gint, 4> strides{100};
      gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_ENCODED,
                                     odd.width, odd.height, 1, offsets.data(), strides.data());
    }
    EXPECT_EQ(develop(buffer),
              expected({odd, "rggb8"}, padded, stride, GST_VIDEO_FORMAT_RGBA, "rgba"))
        << stride;
  }
  open("framelanedevelop", mosaic_caps("rggb", odd));
  develop(buffer_of(noise(size_t{64} * 47)));
  EXPECT_TRUE(gives("video/x-raw,format=NV12,width=60,height=46"));
}

TEST_P(GstDevelop, TakesVideoWithTheStridesAndColoursThatItHas) {
  const Bytes padded = noise(size_t{96} * 72);
  open("framelanedevelop",
       "video/x-raw,format=NV12,width=64,height=48,framerate=0/"
       "1,colorimetry=1:4:0:0,chroma-site=jpeg",
       "video/x-raw,format=RGBA");
  GstBuffer* const buffer = buffer_of(padded);
  std::array<gsize, 4> offsets{0, size_t{96} * 48};
  std::array<gint, 4> strides{96, 96};
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_NV12, 64, 48,
                                 2, offsets.data(), strides.data());
  const FrameSpec spec{
      .size = usual, .format = "nv12", .colour = {Matrix::bt601, Range::full, Siting::center}};
  EXPECT_EQ(develop(buffer), expected(spec, padded, 96, GST_VIDEO_FORMAT_RGBA, "rgba"));
}

TEST_P(GstDevelop, PropertiesAreThePictureOptions) {
  open(
      "framelanedevelop demosaic=best black=4,8,12 white=240 wb=1.9,1,1.4 ccm=0,1,0,1,0,0,0,0,1 "
      "gamma=srgb crop=40x30+3+5 flip=h rotate=90 resize=32x32 fit=letterbox pad=0.5 defects=auto",
      mosaic_caps(), "video/x-raw,format=RGBA");
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({.black = 4,
                                                     .white = 240,
                                                     .wb = {1.9F, 1, 1.4F},
                                                     .demosaic = Demosaic::best,
                                                     .ccm = {0, 1, 0, 1, 0, 0, 0, 0, 1},
                                                     .gamma = Gamma::srgb,
                                                     .crop = {3, 5, 40, 30},
                                                     .flip = Flip::horizontal,
                                                     .black_offsets = {0, 4, 4, 8},
                                                     .find_defects = true,
                                                     .rotate = 90,
                                                     .resize = {32, 32},
                                                     .fit = Fit::letterbox,
                                                     .pad = 0.5}));
  open("framelanedevelop auto=true", mosaic_caps());
  EXPECT_EQ(develop(buffer_of(raw_)), expected({usual, "bggr8"}, raw_, 0, GST_VIDEO_FORMAT_NV12,
                                               "nv12", {.automatic = FL_AUTO_REST}));
  EXPECT_TRUE(gives("video/x-raw,colorimetry=2:3:7:1"));
}

TEST_P(GstDevelop, PropertiesAndCapsChangeWhileItPlays) {
  open("framelanedevelop", mosaic_caps(), "video/x-raw,format=RGBA");
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({}));
  set("white", "128");
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({.white = 128}));
  set("resize", "20x10");
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({.white = 128, .resize = {20, 10}}));
  EXPECT_TRUE(gives("video/x-raw,width=20,height=10"));
  set("resize", "");
  set("rotate", "270");
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({.white = 128, .rotate = 270}));
  gst_harness_set_src_caps_str(harness(), mosaic_caps("gbrg", {32, 96}).c_str());
  EXPECT_EQ(develop(buffer_of(raw_)), expected({{32, 96}, "gbrg8"}, raw_, 0, GST_VIDEO_FORMAT_RGBA,
                                               "rgba", {.white = 128, .rotate = 270}));
}

TEST_P(GstDevelop, ASizeThatDownstreamRefusesChangesNothing) {
  open("framelanedevelop resize=20x10", mosaic_caps(), "video/x-raw,format=RGBA,width=20");
  set("resize", "30x10");
  EXPECT_TRUE(said(GST_MESSAGE_WARNING, "do not take 30x10"));
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({.resize = {20, 10}}));
  set("resize", "20x16");
  EXPECT_EQ(develop(buffer_of(raw_)), expected_rgba({.resize = {20, 16}}));
}

TEST_P(GstDevelop, AQuarterTurnTurnsThePixelsShapeToo) {
  open("framelanedevelop rotate=90", mosaic_caps() + ",pixel-aspect-ratio=2/1");
  develop(buffer_of(raw_));
  EXPECT_TRUE(gives("video/x-raw,pixel-aspect-ratio=1/2"));
}

TEST_P(GstDevelop, AControlSourceSetsAPropertyByTheFramesTime) {
  open("framelanedevelop", mosaic_caps(), "video/x-raw,format=RGBA");
  const Ref<GstControlSource> source(gst_interpolation_control_source_new());
  auto* const points = GST_TIMED_VALUE_CONTROL_SOURCE(source.get());
  gst_timed_value_control_source_set(points, 0, 100);
  gst_timed_value_control_source_set(points, period, 200);
  GstObject* const element = GST_OBJECT(harness()->element);
  gst_object_add_control_binding(
      element, gst_direct_control_binding_new_absolute(element, "white", source.get()));
  EXPECT_EQ(develop(buffer_of(raw_, 0)), expected_rgba({.white = 100}));
  EXPECT_EQ(develop(buffer_of(raw_, 1)), expected_rgba({.white = 200}));
}

TEST_P(GstDevelop, ABadValueWhileItPlaysIsRefusedAndTheStreamGoesOn) {
  open("framelanedevelop wb=2,1,1", mosaic_caps(), "video/x-raw,format=RGBA");
  const Bytes before = develop(buffer_of(raw_));
  for (const auto& [name, value, words] :
       {std::array{"wb", "2;x", "wb cannot be '2;x'"}, std::array{"crop", "64x48+1+0", "64x48"},
        std::array{"dark", "absent.pgm", "absent.pgm"}}) {
    set(name, value);
    EXPECT_TRUE(said(GST_MESSAGE_WARNING, words));
    EXPECT_EQ(develop(buffer_of(raw_)), before);
  }
  gchar* gains = nullptr;
  g_object_get(harness()->element, "wb", &gains, nullptr);
  EXPECT_STREQ(gains, "2,1,1");
  g_free(gains);
}

TEST_P(GstDevelop, WhatCannotBeDevelopedEndsTheStreamWithItsReason) {
  open("framelanedevelop", mosaic_caps());
  EXPECT_EQ(push(buffer_of(noise(100))), GST_FLOW_ERROR);
  EXPECT_TRUE(said(GST_MESSAGE_ERROR, "100 bytes cannot hold 48 rows"));

  open("framelanedevelop", "video/x-raw,format=NV12,width=64,height=48,framerate=0/1");
  GstBuffer* const buffer = buffer_of(raw_);
  gst_buffer_add_video_meta(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_NV12, 64, 48);
  gst_buffer_get_video_meta(buffer)->offset[1] = 3000;
  EXPECT_EQ(push(buffer), GST_FLOW_ERROR);
  EXPECT_TRUE(said(GST_MESSAGE_ERROR, "3072 bytes cannot"));
}

TEST_P(GstDevelop, AResultThatIsKeptStaysAndOthersAreReused) {
  open("framelanedevelop", mosaic_caps(), "video/x-raw,format=RGBA");
  ASSERT_EQ(push(buffer_of(raw_)), GST_FLOW_OK);
  const Ref<GstBuffer> kept = pull();
  develop(buffer_of(noise(raw_.size(), 2)));
  const int64_t allocations = counters().allocations;
  for (unsigned seed = 3; seed < 20; ++seed) develop(buffer_of(noise(raw_.size(), seed)));
  EXPECT_EQ(counters().allocations, allocations);
  const Bytes whole = expected_rgba({});
  EXPECT_EQ(bytes_of(kept.get()), whole);
  const Ref<GstBuffer> part(gst_buffer_copy_region(kept.get(), GST_BUFFER_COPY_MEMORY, 10, 20));
  EXPECT_EQ(bytes_of(part.get()), Bytes(&whole[10], &whole[30]));
}

TEST_P(GstDevelop, WhatAnotherElementDrawsOnAResultReachesOurNext) {
  open("framelanedevelop", mosaic_caps(), "video/x-raw,format=RGBA");
  Bytes drawn = expected_rgba({});
  std::fill_n(drawn.begin(), 8, 255);
  for (const bool draws : {false, true}) {
    ASSERT_EQ(push(buffer_of(raw_)), GST_FLOW_OK);
    Ref<GstBuffer> result = pull();
    if (draws) gst_buffer_memset(result.get(), 0, 255, 8);
    const Ref<GstHarness> next(gst_harness_new("framelanedevelop"));
    gst_harness_set_src_caps(next.get(), gst_pad_get_current_caps(harness()->sinkpad));
    const Ref<GstBuffer> again(gst_harness_push_and_pull(next.get(), result.release()));
    EXPECT_EQ(bytes_of(again.get()), draws ? drawn : expected_rgba({}));
  }
}

TEST_P(GstDevelop, PixelsReachTheHostOnlyWhenTheyAreMapped) {
  if (GetParam() == "cpu") GTEST_SKIP() << "needs a GPU";
  open("framelanedevelop", mosaic_caps());
  ASSERT_EQ(push(buffer_of(raw_)), GST_FLOW_OK);
  const Ref<GstBuffer> result = pull();
  const Ref<GstHarness> encoder(gst_harness_new("framelaneh264enc"));
  gst_harness_set_src_caps(encoder.get(), gst_pad_get_current_caps(harness()->sinkpad));
  EXPECT_TRUE(
      Ref<GstBuffer>(gst_harness_push_and_pull(encoder.get(), gst_buffer_ref(result.get()))));
  const int64_t allocations = counters().allocations;
  bytes_of(result.get());
  EXPECT_EQ(counters().allocations, allocations + 1);  // The host's copy is made only now.
}

}  // namespace
