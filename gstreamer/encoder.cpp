// framelaneh264enc and framelaneh265enc

#include <fmt/format.h>

#include "encoding.hpp"

namespace plugin {
namespace {

struct Encoder {
  Device device;
  std::mutex mutex;
  EncodeOptions options;  ///< Under the mutex.

  // These are under the stream lock.
  GstVideoCodecState* input = nullptr;
  std::unique_ptr<Encoding> encoding;
  EncodeOptions proven;  ///< The last that the encoding took.
};

struct FramelaneEncoder : GstVideoEncoder {
  Encoder* state;
};
struct FramelaneEncoderClass : GstVideoEncoderClass {
  Codec codec;
};
G_DEFINE_ABSTRACT_TYPE(FramelaneEncoder, framelane_encoder, GST_TYPE_VIDEO_ENCODER)

enum class Property : guint { device = 1, encoder, preset, bitrate, qp, gop };

constexpr int64_t kilobit = 1000;

Encoder& encoder(void* element) {
  return *static_cast<FramelaneEncoder*>(element)->state;
}

GstVideoEncoderClass& video_encoder() {
  return *GST_VIDEO_ENCODER_CLASS(framelane_encoder_parent_class);
}

void set_encoder_property(GObject* element, guint id, const GValue* value, GParamSpec* /*spec*/) {
  Encoder& self = encoder(element);
  const std::lock_guard lock(self.mutex);
  EncodeOptions& options = self.options;
  switch (Property{id}) {
    case Property::device: self.device.set(value); break;
    case Property::encoder: options.encoder = text_in(value); break;
    case Property::preset: options.preset = Preset{g_value_get_enum(value)}; break;
    case Property::bitrate: options.bitrate = g_value_get_uint(value) * kilobit; break;
    case Property::gop: options.gop = g_value_get_int(value); break;
    case Property::qp:
      options.qp =
          g_value_get_int(value) >= 0 ? std::optional(g_value_get_int(value)) : std::nullopt;
  }
}

void get_encoder_property(GObject* element, guint id, GValue* value, GParamSpec* /*spec*/) {
  Encoder& self = encoder(element);
  const std::lock_guard lock(self.mutex);
  const EncodeOptions& options = self.options;
  switch (Property{id}) {
    case Property::device: return self.device.get(value);
    case Property::encoder: return g_value_set_string(value, options.encoder.c_str());
    case Property::preset: return g_value_set_enum(value, static_cast<int>(options.preset));
    case Property::bitrate: return g_value_set_uint(value, options.bitrate / kilobit);
    case Property::gop: return g_value_set_int(value, options.gop);
    case Property::qp: return g_value_set_int(value, options.qp.value_or(-1));
  }
}

bool allows_profile(GstVideoEncoder* element, const char* profile) {
  const Ref<GstCaps> asked(
      gst_caps_new_simple("video/x-h265", "profile", G_TYPE_STRING, profile, nullptr));
  const Ref<GstCaps> downstream(gst_pad_peer_query_caps(element->srcpad, nullptr));
  return gst_caps_can_intersect(asked.get(), downstream.get());
}

EncodeOptions options_of(GstVideoEncoder* element) {
  Encoder& self = encoder(element);
  const std::lock_guard lock(self.mutex);
  return self.options;
}

/// The `qp` property rests while there is a bitrate.
EncodeOptions in_effect(EncodeOptions options) {
  if (options.bitrate > 0) options.qp.reset();
  return options;
}

void start_sequence(GstVideoEncoder* element) {
  Encoder& self = encoder(element);
  const EncodeOptions properties = options_of(element);
  EncodeOptions options = in_effect(properties);
  options.codec = reinterpret_cast<FramelaneEncoderClass*>(G_OBJECT_GET_CLASS(element))->codec;
  if (options.codec == Codec::hevc) {
    const bool deep = GST_VIDEO_INFO_COMP_DEPTH(&self.input->info, 0) > 8;
    options.depth =
        (deep ? allows_profile(element, "main-10") : !allows_profile(element, "main")) ? 10 : 8;
  }
  self.encoding = std::make_unique<Encoding>(element, self.input, self.device, options);
  self.proven = properties;
}

/// Drops the frames that are on their way, unless they were drained.
void end_sequence(GstVideoEncoder* element) {
  std::unique_ptr<Encoding> ended = std::move(encoder(element).encoding);
  const WithoutStreamLock unlocked(element);
  ended.reset();
}

GstFlowReturn finish_sequence(GstVideoEncoder* element) {
  Encoding* const encoding = encoder(element).encoding.get();
  const GstFlowReturn flow =
      guarded(element, GST_FLOW_ERROR, [&] { return encoding ? encoding->drain() : GST_FLOW_OK; });
  end_sequence(element);
  return flow;
}

gboolean set_format(GstVideoEncoder* element, GstVideoCodecState* state) {
  finish_sequence(element);
  Encoder& self = encoder(element);
  g_clear_pointer(&self.input, gst_video_codec_state_unref);
  self.input = gst_video_codec_state_ref(state);
  // No frame waits for a later one, so a packet is at most as late as the next frame.
  constexpr int assumed_fps = 30;
  const GstVideoInfo& info = state->info;
  const GstClockTime frame = info.fps_n > 0
                                 ? gst_util_uint64_scale_ceil(GST_SECOND, info.fps_d, info.fps_n)
                                 : GST_SECOND / assumed_fps;
  gst_video_encoder_set_latency(element, frame, frame);
  return guarded(element, FALSE, [&] {
    start_sequence(element);
    return TRUE;
  });
}

/// Properties that no encoder takes are put back, so that a slip does not end a recording.
GstFlowReturn follow_properties(GstVideoEncoder* element) {
  Encoder& self = encoder(element);
  const EncodeOptions properties = options_of(element);
  const bool was_running = self.encoding != nullptr;
  if (was_running && self.encoding->adapt_to(in_effect(properties))) {
    self.proven = properties;
    return GST_FLOW_OK;
  }
  if (const GstFlowReturn flow = finish_sequence(element); flow != GST_FLOW_OK) return flow;
  try {
    start_sequence(element);
  } catch (const Error& reason) {
    if (!was_running) throw;
    post(element, GST_MESSAGE_WARNING, reason);
    {
      const std::lock_guard lock(self.mutex);
      self.options = self.proven;
    }
    start_sequence(element);
  }
  return GST_FLOW_OK;
}

GstFlowReturn handle_frame(GstVideoEncoder* element, GstVideoCodecFrame* frame) {
  Encoder& self = encoder(element);
  const GstFlowReturn ready =
      guarded(element, GST_FLOW_ERROR, [&] { return follow_properties(element); });
  if (ready != GST_FLOW_OK) {
    gst_video_encoder_finish_frame(element, frame);  // Without a buffer, this drops it.
    return ready;
  }
  return guarded(element, GST_FLOW_ERROR, [&] { return self.encoding->encode(frame); });
}

/// The base class calls this without the stream lock.
gboolean stop_encoding(GstVideoEncoder* element) {
  Encoder& self = encoder(element);
  self.encoding.reset();
  g_clear_pointer(&self.input, gst_video_codec_state_unref);
  fl_wait_for_releases();  // Buffers go back to their pools.
  return TRUE;
}

void framelane_encoder_class_init(FramelaneEncoderClass* type) {
  GObjectClass* const object = G_OBJECT_CLASS(type);
  object->set_property = set_encoder_property;
  object->get_property = get_encoder_property;
  object->finalize = [](GObject* element) {
    delete &encoder(element);
    G_OBJECT_CLASS(framelane_encoder_parent_class)->finalize(element);
  };
  const auto install = [&](Property id, GParamSpec* spec) {
    g_object_class_install_property(object, static_cast<guint>(id), spec);
  };
  install(Property::device, Device::property());
  install(Property::encoder,
          g_param_spec_string("encoder", "Encoder", "auto, nvenc, v4l2[:DEVICE], cuda or software",
                              "auto", changes_while_playing));
  install(Property::preset, g_param_spec_enum("preset", "Preset", "Speed against size",
                                              enumeration("FramelanePreset", {"balanced", "fast"}),
                                              FL_PRESET_BALANCED, changes_while_playing));
  install(Property::bitrate,
          g_param_spec_uint("bitrate", "Bitrate", "In kbit/s; 0 keeps the quality constant", 0,
                            2'000'000, 0, changes_while_playing));
  install(Property::qp,
          g_param_spec_int("qp", "Quantiser",
                           "Without a bitrate, a constant quantiser; -1 is a default quality", -1,
                           51, -1, changes_while_playing));
  install(Property::gop,
          g_param_spec_int("gop", "GOP",
                           "Most frames from one key frame to the next; 0 is two seconds' worth", 0,
                           G_MAXINT, 0, changes_while_playing));

  type->open = [](GstVideoEncoder* element) {
    return guarded(element, FALSE, [&] {
      encoder(element).device.open(GST_ELEMENT(element));
      return TRUE;
    });
  };
  type->stop = stop_encoding;
  type->set_format = set_format;
  type->handle_frame = handle_frame;
  type->finish = finish_sequence;
  type->flush = [](GstVideoEncoder* element) -> gboolean {
    end_sequence(element);
    return TRUE;
  };
  type->propose_allocation = [](GstVideoEncoder* element, GstQuery* query) {
    return guarded(element, FALSE, [&] {
      propose_pool(query, encoder(element).device, 0);
      return video_encoder().propose_allocation(element, query);
    });
  };
  type->sink_query = [](GstVideoEncoder* element, GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN) {  // Upstream wants its buffers back.
      GST_VIDEO_ENCODER_STREAM_LOCK(element);
      finish_sequence(element);
      GST_VIDEO_ENCODER_STREAM_UNLOCK(element);
      fl_wait_for_releases();
    }
    return encoder(element).device.answer(GST_ELEMENT(element), query) ||
           video_encoder().sink_query(element, query);
  };
  type->src_query = [](GstVideoEncoder* element, GstQuery* query) -> gboolean {
    return encoder(element).device.answer(GST_ELEMENT(element), query) ||
           video_encoder().src_query(element, query);
  };
}

void framelane_encoder_init(FramelaneEncoder* element) {
  element->state = new Encoder();
  GST_PAD_SET_ACCEPT_TEMPLATE(element->sinkpad);
  GST_PAD_SET_ACCEPT_INTERSECT(element->sinkpad);  // Caps need not say that they are progressive.
}

template <Codec Kind>
void describe_codec(gpointer type, gpointer /*data*/) {
  constexpr bool hevc = Kind == Codec::hevc;
  static_cast<FramelaneEncoderClass*>(type)->codec = Kind;
  GstElementClass* const element = GST_ELEMENT_CLASS(type);
  gst_element_class_set_static_metadata(
      element, hevc ? "HEVC encoder" : "H.264 encoder", "Codec/Encoder/Video",
      "Encodes in CUDA, on GPUs without a video engine too", "framelane");
  add_pad(element, GST_PAD_SINK, readable_caps());
  add_pad(element, GST_PAD_SRC,
          fmt::format("video/x-h26{}, stream-format=byte-stream, alignment=au, width=[2,32768], "
                      "height=[2,32768]",
                      hevc ? 5 : 4));
}

}  // namespace

GType encoder_type(Codec codec) {
  const bool hevc = codec == Codec::hevc;
  return g_type_register_static_simple(
      framelane_encoder_get_type(), hevc ? "FramelaneH265Enc" : "FramelaneH264Enc",
      sizeof(FramelaneEncoderClass),
      hevc ? describe_codec<Codec::hevc> : describe_codec<Codec::h264>, sizeof(FramelaneEncoder),
      nullptr, GTypeFlags{});
}

}  // namespace plugin
