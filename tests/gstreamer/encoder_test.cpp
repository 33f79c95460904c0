#include <set>
#include <thread>

#include "gstreamer/harness.hpp"

namespace {

using namespace testing_support;

class GstEncoder : public Elements {
 protected:
  void SetUp() override {
    Elements::SetUp();
    if (GetParam() == "cpu") NEED_FFMPEG();
  }

  static std::string caps(const std::string& more = "format=NV12,width=128,height=96") {
    return "video/x-raw,framerate=100/1," + more;
  }

  GstBuffer* next_frame(size_t bytes = 128 * 96 * 3 / 2) {
    const Bytes scene = noise(bytes);
    Bytes pixels = noise(bytes, sent_ + 2);
    for (size_t i = 0; i < bytes; ++i) pixels[i] = 60 + scene[i] / 2 + pixels[i] / 16;
    return buffer_of(pixels, sent_++);
  }

  /// Each packet must come without a later frame. Returns their bytes.
  size_t encode(int count, size_t bytes = 128 * 96 * 3 / 2) {
    size_t total = 0;
    for (int i = 0; i < count; ++i) {
      EXPECT_EQ(push(next_frame(bytes)), GST_FLOW_OK);
      const Ref<GstBuffer> packet = pull();
      if (!packet) return ADD_FAILURE() << "no packet", 0;
      EXPECT_EQ(GST_BUFFER_PTS(packet.get()), (sent_ - 1) * period);
      if (!GST_BUFFER_FLAG_IS_SET(packet.get(), GST_BUFFER_FLAG_DELTA_UNIT))
        keys_.insert(sent_ - 1);
      total += gst_buffer_get_size(packet.get());
    }
    return total;
  }

  void flush() {
    ASSERT_TRUE(gst_harness_push_event(harness(), gst_event_new_flush_start()));
    ASSERT_TRUE(gst_harness_push_event(harness(), gst_event_new_flush_stop(TRUE)));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    ASSERT_TRUE(gst_harness_push_event(harness(), gst_event_new_segment(&segment)));
    while (Ref<GstBuffer>(gst_harness_try_pull(harness()))) continue;
  }

  int sent_ = 0;
  std::set<int> keys_;
  const std::array<std::string, 2> encoders_{"framelaneh264enc", "framelaneh265enc"};
};

INSTANTIATE_TEST_SUITE_P(, GstEncoder, devices, device_name);

TEST_P(GstEncoder, KeepsEvenUnevenTimes) {
  for (const std::string& encoder : encoders_) {
    open(encoder, caps());
    const std::vector<GstClockTime> times{3600 * GST_SECOND, 3600 * GST_SECOND + 1,
                                          3601 * GST_SECOND, 9999 * GST_SECOND};
    for (const GstClockTime time : times) {
      GstBuffer* const frame = next_frame();
      GST_BUFFER_PTS(frame) = time;
      GST_BUFFER_DURATION(frame) = 1;
      ASSERT_EQ(push(frame), GST_FLOW_OK);
    }
    ASSERT_TRUE(gst_harness_push_event(harness(), gst_event_new_eos()));
    ASSERT_EQ(gst_harness_buffers_in_queue(harness()), times.size());
    for (const GstClockTime time : times) {
      const Ref<GstBuffer> packet = pull();
      EXPECT_EQ(GST_BUFFER_PTS(packet.get()), time);
      EXPECT_EQ(GST_BUFFER_DTS(packet.get()), time);
      EXPECT_EQ(GST_BUFFER_DURATION(packet.get()), 1U);
    }
  }
}

TEST_P(GstEncoder, ItsCapsDescribeTheStream) {
  open("framelaneh264enc bitrate=1000", caps("format=RGBx,width=129,height=97"));
  encode(1, size_t{129} * 97 * 4);
  EXPECT_TRUE(
      gives("video/"
            "x-h264,stream-format=byte-stream,alignment=au,profile=high,level=(string)4.1,width="
            "128,height=96,framerate=100/1,colorimetry=2:3:7:1"));
  open("framelaneh265enc", caps());
  encode(1);
  EXPECT_TRUE(gives("video/x-h265,profile=main"));
  open("framelaneh265enc", caps(), "video/x-h265,profile=main-10");
  encode(1);
  EXPECT_TRUE(gives("video/x-h265,profile=main-10"));
  open("framelaneh265enc", caps("format=P010_10LE,width=128,height=96"));
  encode(1, size_t{128} * 96 * 3);
  EXPECT_TRUE(gives("video/x-h265,profile=main-10"));
}

TEST_P(GstEncoder, AddsAFrameOfLatency) {
  open("framelaneh264enc", caps());
  gst_harness_set_upstream_latency(harness(), 5 * GST_MSECOND);
  encode(1);
  EXPECT_EQ(gst_harness_query_latency(harness()), 5 * GST_MSECOND + period);
}

TEST_P(GstEncoder, MakesKeyFramesByItsGopAndWhenAskedFromEitherSide) {
  for (const std::string& encoder : encoders_) {
    open(encoder + " gop=10", caps());
    sent_ = 0;
    keys_.clear();
    encode(13);
    gst_harness_push_upstream_event(
        harness(), gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 1));
    encode(2);
    gst_harness_push_event(
        harness(), gst_video_event_new_downstream_force_key_unit(0, 0, 18 * period, TRUE, 2));
    encode(6);
    EXPECT_EQ(keys_, (std::set{0, 10, 13, 18})) << encoder;
  }
}

TEST_P(GstEncoder, FollowsItsBitrateDownAndUp) {
  for (const std::string& encoder : encoders_) {
    open(encoder + " gop=1000 bitrate=2000", caps());
    for (const int kilobits : {2000, 500, 3000}) {
      g_object_set(harness()->element, "bitrate", kilobits, nullptr);
      encode(100);
      EXPECT_NEAR(static_cast<double>(encode(100)) * 8 / 1000, kilobits, kilobits / 4.0) << encoder;
    }
  }
  keys_.clear();
  open("framelaneh264enc gop=1000 bitrate=2000", caps());
  encode(2);
  set("bitrate", "1000");
  encode(2);
  EXPECT_EQ(keys_.size(), 1U);
}

TEST_P(GstEncoder, NewCapsLoseNoFrame) {
  for (const std::string& encoder : encoders_) {
    open(encoder, caps());
    for (int i = 0; i < 5; ++i) ASSERT_EQ(push(next_frame()), GST_FLOW_OK);
    gst_harness_set_src_caps_str(harness(), caps("format=GRAY8,width=64,height=80").c_str());
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(Ref<GstBuffer>(gst_harness_try_pull(harness())));
    encode(3, size_t{64} * 80);
    EXPECT_EQ(keys_.count(sent_ - 2), 0U);  // One would follow if the encoder had held a frame.
    EXPECT_TRUE(keys_.contains(sent_ - 3));
    EXPECT_TRUE(gives("video/x-h264,width=64,height=80; video/x-h265,width=64,height=80"));
  }
}

TEST_P(GstEncoder, StartsAfreshAfterAFlushAnEndOrADrain) {
  open("framelaneh264enc", caps());
  for (int round = 0; round < 12; ++round) {
    for (int i = 0; i < round; ++i) ASSERT_EQ(push(next_frame()), GST_FLOW_OK);
    if (round % 3 == 1) gst_harness_push_event(harness(), gst_event_new_eos());
    if (round % 3 == 2) {
      GstQuery* const query = gst_query_new_drain();
      gst_pad_peer_query(harness()->srcpad, query);
      gst_query_unref(query);
      EXPECT_EQ(gst_harness_buffers_in_queue(harness()), round);
    }
    flush();
    sent_ = 0;
    keys_.clear();
    encode(2);
    EXPECT_EQ(keys_, std::set{0});
  }
}

TEST_P(GstEncoder, SurvivesRestartsAndChangesFromOtherThreads) {
  open("framelaneh264enc bitrate=500", caps());
  gst_harness_set_drop_buffers(harness(), TRUE);
  const Ref<GstBuffer> frame(next_frame());
  GValue bitrate = G_VALUE_INIT;
  g_value_set_uint(g_value_init(&bitrate, G_TYPE_UINT), 400);
  const std::array threads{gst_harness_stress_statechange_start_full(harness(), 30'000),
                           gst_harness_stress_property_start(harness(), "bitrate", &bitrate)};
  for (int i = 0; i < 2000; ++i) {
    push(gst_buffer_copy(frame.get()));  // It may be stopped just then.
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  for (GstHarnessThread* const thread : threads)
    EXPECT_GT(gst_harness_stress_thread_stop(thread), 0U);
  EXPECT_GT(gst_harness_buffers_received(harness()), 0U);
  EXPECT_FALSE(said(GST_MESSAGE_ERROR, ""));
}

TEST_P(GstEncoder, SaysWhyItCannotEncode) {
  open("framelaneh264enc", caps());
  EXPECT_EQ(push(next_frame(100)), GST_FLOW_ERROR);
  EXPECT_TRUE(said(GST_MESSAGE_ERROR, "100 bytes"));
}

TEST_P(GstEncoder, GoesOnAsItWasAfterAWrongChange) {
  open("framelaneh264enc", caps());
  encode(2);
  set("encoder", "x266");
  encode(3);
  EXPECT_TRUE(said(GST_MESSAGE_WARNING, "unknown encoder 'x266'"));
  EXPECT_FALSE(said(GST_MESSAGE_WARNING, ""));
  EXPECT_EQ(keys_, (std::set{0, 2}));
}

}  // namespace
