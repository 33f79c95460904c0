// framelanedevelop

#include <fmt/format.h>
#include <gst/base/gstbasetransform.h>

#include "buffers.hpp"
#include "develop_caps.hpp"
#include "develop_options.hpp"

namespace plugin {
namespace {

struct Developing {
  Device device;
  Options options;

  // These are the streaming thread's.
  std::optional<Input> input;
  std::optional<Picture> output;
  std::optional<Developer> developer;
  bool downstream_ignores_strides = false;  ///< It would misread CUDA memory's padded rows.
};

struct FramelaneDevelop : GstBaseTransform {
  Developing* state;
};
struct FramelaneDevelopClass : GstBaseTransformClass {};
G_DEFINE_TYPE(FramelaneDevelop, framelane_develop, GST_TYPE_BASE_TRANSFORM)

constexpr guint device_id = 1;

Developing& developing(void* element) {
  return *static_cast<FramelaneDevelop*>(element)->state;
}

GstBaseTransformClass& base_transform() {
  return *GST_BASE_TRANSFORM_CLASS(framelane_develop_parent_class);
}

void require_downstream_takes(GstBaseTransform* element, Size size) {
  const Ref<GstCaps> asked(gst_caps_from_string(
      fmt::format("video/x-raw(ANY), width={}, height={}", size.width, size.height).c_str()));
  const Ref<GstCaps> downstream(gst_pad_peer_query_caps(element->srcpad, nullptr));
  if (!gst_caps_can_intersect(asked.get(), downstream.get()))
    refuse(fmt::format("the elements downstream do not take {}x{}", size.width, size.height));
}

void set_picture_property(GObject* element, guint id, const GValue* value, GParamSpec* spec) try {
  if (id == device_id) return developing(element).device.set(value);
  developing(element).options.set(
      spec, value, [&](Size size) { require_downstream_takes(GST_BASE_TRANSFORM(element), size); });
} catch (const std::exception& failure) {
  post(element, GST_MESSAGE_WARNING, failure);
}

void get_picture_property(GObject* element, guint id, GValue* value, GParamSpec* spec) {
  id == device_id ? developing(element).device.get(value)
                  : developing(element).options.get(spec, value);
}

/// Options that do not fit rule nothing out here, so that set_caps() comes to say what is wrong.
GstCaps* transform_caps(GstBaseTransform* element, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  const bool forwards = direction == GST_PAD_SINK;
  Ref<GstCaps> result(gst_pad_get_pad_template_caps(forwards ? element->srcpad : element->sinkpad));
  try {
    const auto transform = forwards ? developed_caps : undeveloped_caps;
    result = transform(caps, result.get(), developing(element).options.current());
  } catch (const std::exception& reason) {
    GST_DEBUG_OBJECT(element, "%s", reason.what());
  }
  return filter ? gst_caps_intersect_full(filter, result.get(), GST_CAPS_INTERSECT_FIRST)
                : result.release();
}

GstCaps* fixate_caps(GstBaseTransform* element, GstPadDirection direction, GstCaps* caps,
                     GstCaps* others) {
  if (direction == GST_PAD_SRC || gst_caps_is_empty(others))
    return base_transform().fixate_caps(element, direction, caps, others);
  Ref<GstCaps> offers(others);
  GstCaps* const chosen = guarded<GstCaps*>(element, nullptr, [&] {
    Developing& self = developing(element);
    const Ref<GstCaps> downstream(gst_pad_peer_query_caps(element->srcpad, nullptr));
    const bool prefers_cuda = self.device.context() && names_cuda_memory(downstream.get()) &&
                              !self.downstream_ignores_strides;
    return choose_output(Picture(caps), std::move(offers), self.options.current(), prefers_cuda)
        .release();
  });
  return chosen ? chosen : gst_caps_new_empty();
}

gboolean set_caps(GstBaseTransform* element, GstCaps* in, GstCaps* out) {
  return guarded(element, FALSE, [&] {
    Developing& self = developing(element);
    const FrameSpec source = self.input.emplace(in, self.device).picture().spec;
    const FrameSpec target = self.output.emplace(out).spec;
    self.input->picture().require_known_colours();
    self.output->require_known_colours();
    const DevelopOptions options = self.options.current();
    developed_size(source, target.format, options);
    self.options.start_stream(source, target.format);
    if (!self.developer) self.developer.emplace(options, self.device.ordinal());
    return TRUE;
  });
}

/// Our own pool is taken whatever is offered: only its frames can stay on the GPU, and only its
/// CUDA memory is sure to be in our context.
gboolean decide_allocation(GstBaseTransform* element, GstQuery* query) {
  return guarded(element, FALSE, [&] {
    GstCaps* caps = nullptr;
    guint least = 0;
    gst_query_parse_allocation(query, &caps, nullptr);
    while (gst_query_get_n_allocation_pools(query) > 0) {
      guint held = 0;
      gst_query_parse_nth_allocation_pool(query, 0, nullptr, nullptr, &held, nullptr);
      least = std::max(least, held);
      gst_query_remove_nth_allocation_pool(query, 0);
    }
    Developing& self = developing(element);
    // A tee names CUDA memory if one branch does, even where another takes any bytes as they come.
    if (names_cuda_memory(caps) &&
        !gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) &&
        !std::exchange(self.downstream_ignores_strides, true)) {
      gst_base_transform_reconfigure_src(element);
    }
    const Ref<GstBufferPool> pool = pool_for(caps, self.device, least);
    gst_query_add_allocation_pool(query, pool.get(), buffer_size_of(pool.get()), least, 0);
    return TRUE;
  });
}

gboolean propose_allocation(GstBaseTransform* element, GstQuery* /*decided*/, GstQuery* query) {
  return guarded(element, FALSE, [&] {
    propose_pool(query, developing(element).device, 0);
    return TRUE;
  });
}

/// A change of the options may need new caps, which the base class then settles for this frame.
GstFlowReturn submit_input_buffer(GstBaseTransform* element, gboolean is_discont,
                                  GstBuffer* buffer) {
  Ref<GstBuffer> input(buffer);
  const GstClockTime time =
      gst_segment_to_stream_time(&element->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  return guarded(element, GST_FLOW_ERROR, [&] {
    if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element), time);
    Developing& self = developing(element);
    if (const std::optional<DevelopOptions> options = self.options.take_change()) {
      self.developer.value().set_options(*options);
      const FrameSpec& target = self.output.value().spec;
      const Size size = developed_size(self.input.value().picture().spec, target.format, *options);
      const bool retags = self.output->is_ycbcr() &&
                          developed_gamma(self.input->picture(), *options) != self.output->gamma;
      if (size.width != target.size.width || size.height != target.size.height || retags)
        gst_base_transform_reconfigure_src(element);
    }
    // Settling on CUDA memory may ask for a second round, which must come before this frame too.
    if (self.device.context()) gst_base_transform_reconfigure(element);
    return base_transform().submit_input_buffer(element, is_discont, input.release());
  });
}

GstFlowReturn transform(GstBaseTransform* element, GstBuffer* in, GstBuffer* out) {
  return guarded(element, GST_FLOW_ERROR, [&] {
    Developing& self = developing(element);
    const Frame source = self.input.value().frame_of(in);
    write_into(out, self.output.value(), self.device,
               [&](const Frame& target) { self.developer.value().develop(source, target); });
    return GST_FLOW_OK;
  });
}

gboolean start_developing(GstBaseTransform* element) {
  return guarded(element, FALSE, [&] {
    developing(element).options.current();
    developing(element).device.open(GST_ELEMENT(element));
    return TRUE;
  });
}

gboolean stop_developing(GstBaseTransform* element) {
  Developing& self = developing(element);
  self.options.end_stream();
  self.developer.reset();
  self.input.reset();
  self.downstream_ignores_strides = false;
  fl_wait_for_releases();  // Buffers go back to their pools.
  return TRUE;
}

void framelane_develop_class_init(FramelaneDevelopClass* type) {
  GObjectClass* const object = G_OBJECT_CLASS(type);
  object->set_property = set_picture_property;
  object->get_property = get_picture_property;
  object->finalize = [](GObject* element) {
    delete &developing(element);
    G_OBJECT_CLASS(framelane_develop_parent_class)->finalize(element);
  };
  g_object_class_install_property(object, device_id, Device::property());
  for (guint id = device_id; const PictureProperty& property : picture_properties()) {
    g_object_class_install_property(object, ++id, property.spec);
  }

  GstElementClass* const element = GST_ELEMENT_CLASS(type);
  gst_element_class_set_static_metadata(
      element, "Camera ISP", "Filter/Converter/Video",
      "Debayers, corrects, undistorts and resizes camera frames, on a GPU or the CPU", "framelane");
  add_pad(element, GST_PAD_SINK, mosaic_caps() + "; " + readable_caps());
  add_pad(element, GST_PAD_SRC, writable_caps());

  type->start = start_developing;
  type->stop = stop_developing;
  type->transform_caps = transform_caps;
  type->fixate_caps = fixate_caps;
  type->set_caps = set_caps;
  type->decide_allocation = decide_allocation;
  type->propose_allocation = propose_allocation;
  type->submit_input_buffer = submit_input_buffer;
  type->transform = transform;
  type->query = [](GstBaseTransform* self, GstPadDirection direction, GstQuery* query) -> gboolean {
    return developing(self).device.answer(GST_ELEMENT(self), query) ||
           base_transform().query(self, direction, query);
  };
}

void framelane_develop_init(FramelaneDevelop* element) {
  element->state = new Developing();
  gst_base_transform_set_prefer_passthrough(element, FALSE);
}

}  // namespace

GType develop_type() {
  return framelane_develop_get_type();
}

}  // namespace plugin
