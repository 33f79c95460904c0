#pragma once

#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <framelane/framelane.hpp>
#include <random>

#include "support/needs.hpp"

namespace testing_support {

using Bytes = std::vector<uint8_t>;

struct Unref {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstHarness* harness) const { gst_harness_teardown(harness); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(void* object) const { gst_object_unref(object); }
};

template <class T>
using Ref = std::unique_ptr<T, Unref>;

inline Bytes noise(size_t count, unsigned seed = 1) {
  std::minstd_rand random(seed);
  Bytes bytes(count);
  for (uint8_t& byte : bytes) byte = random() >> 8;
  return bytes;
}

inline Bytes bytes_of(GstBuffer* buffer) {
  Bytes bytes(gst_buffer_get_size(buffer));
  EXPECT_EQ(gst_buffer_extract(buffer, 0, bytes.data(), bytes.size()), bytes.size());
  return bytes;
}

inline constexpr GstClockTime period = 10 * GST_MSECOND;

inline GstBuffer* buffer_of(const Bytes& bytes, int index = 0) {
  GstBuffer* const buffer = gst_buffer_new_memdup(bytes.data(), bytes.size());
  GST_BUFFER_PTS(buffer) = index * period;
  GST_BUFFER_DURATION(buffer) = period;
  return buffer;
}

/// Elements between two test pads. The parameter is the device.
class Elements : public testing::TestWithParam<std::string> {
 protected:
  /// The plug-in of this build, and no other. Any complaint of GStreamer's is fatal.
  static void SetUpTestSuite() {
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(nullptr, nullptr);
    g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
    const auto file = std::filesystem::canonical("/proc/self/exe").parent_path() /
                      "../lib/gstreamer-1.0/libgstframelane.so";
    ASSERT_TRUE(Ref<GstPlugin>(gst_plugin_load_file(file.c_str(), nullptr)));
  }

  void SetUp() override {
    if (GetParam() == "cuda") NEED_GPU();
  }

  void TearDown() override {
    harness_.reset();
    framelane::wait_for_releases();
    EXPECT_EQ(framelane::counters().live_allocations, 0);
  }

  void open(const std::string& description, const std::string& in, const std::string& out = "") {
    harness_.reset();
    GstElement* const element =
        gst_parse_launch((description + " device=" + GetParam()).c_str(), nullptr);
    gst_object_ref_sink(element);
    gst_element_set_bus(element, bus_.get());
    harness_.reset(gst_harness_new_with_element(element, "sink", "src"));
    gst_object_unref(element);
    if (!out.empty()) gst_harness_set_sink_caps_str(harness(), out.c_str());
    gst_harness_set_src_caps_str(harness(), in.c_str());
  }

  GstHarness* harness() const { return harness_.get(); }
  void set(const char* name, const char* value) const {
    gst_util_set_object_arg(G_OBJECT(harness()->element), name, value);
  }
  GstFlowReturn push(GstBuffer* buffer) const { return gst_harness_push(harness(), buffer); }
  Ref<GstBuffer> pull() const { return Ref<GstBuffer>(gst_harness_pull(harness())); }

  /// Whether the caps that came out last are among these.
  testing::AssertionResult gives(const std::string& caps) const {
    const Ref<GstCaps> current(gst_pad_get_current_caps(harness()->sinkpad));
    if (!current) return testing::AssertionFailure() << "no caps";
    if (gst_caps_is_subset(current.get(), Ref<GstCaps>(gst_caps_from_string(caps.c_str())).get()))
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << std::unique_ptr<gchar, decltype(&g_free)>(gst_caps_to_string(current.get()), g_free)
                  .get();
  }

  /// Whether the next error or warning is of this type, and has these words.
  testing::AssertionResult said(GstMessageType type, const std::string& words) const {
    const Ref<GstMessage> message(gst_bus_pop_filtered(bus_.get(), type));
    if (!message) return testing::AssertionFailure() << "no message";
    GError* error = nullptr;
    (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
        message.get(), &error, nullptr);
    const std::string text = error->message;
    g_error_free(error);
    return text.find(words) != std::string::npos ? testing::AssertionSuccess()
                                                 : testing::AssertionFailure() << text;
  }

  ~Elements() override { gst_bus_set_flushing(bus_.get(), TRUE); }

 private:
  Ref<GstBus> bus_{gst_bus_new()};
  Ref<GstHarness> harness_;
};

inline const auto devices = testing::Values("cpu", "cuda");

inline std::string device_name(const testing::TestParamInfo<std::string>& test) {
  return test.param == "cpu" ? "Cpu" : "Gpu";
}

}  // namespace testing_support
