#include "develop_caps.hpp"

#include <algorithm>

namespace plugin {
namespace {

void copy_field(const GstStructure* from, GstStructure* to, const char* name,
                const char* as = nullptr) {
  if (const GValue* const value = gst_structure_get_value(from, name))
    gst_structure_set_value(to, as ? as : name, value);
}

bool turns(const DevelopOptions& options) {
  return options.rotate % 180 != 0;
}

void carry_pixel_shape(const GstStructure* from, GstStructure* to, const DevelopOptions& options) {
  constexpr const char* field = "pixel-aspect-ratio";
  if (!turns(options)) return copy_field(from, to, field);
  if (int wide = 0, high = 0; gst_structure_get_fraction(from, field, &wide, &high) && wide > 0)
    gst_structure_set(to, field, GST_TYPE_FRACTION, high, wide, nullptr);
}

/// Calls `adapt` with a copy of each of `templates` for each of `given`, and gathers them.
template <class Adapt>
Ref<GstCaps> for_each_pair(GstCaps* given, GstCaps* templates, const DevelopOptions& options,
                           Adapt adapt) {
  Ref<GstCaps> result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(given); ++i) {
    const GstStructure* const from = gst_caps_get_structure(given, i);
    for (guint j = 0; j < gst_caps_get_size(templates); ++j) {
      Ref<GstCaps> one(gst_caps_copy_nth(templates, j));
      GstStructure* const to = gst_caps_get_structure(one.get(), 0);
      copy_field(from, to, "framerate");
      carry_pixel_shape(from, to, options);
      result.reset(gst_caps_merge(result.release(), adapt(from, std::move(one)).release()));
    }
  }
  return result;
}

bool keeps_size(const DevelopOptions& options) {
  return options.crop.width == 0 && options.resize.width == 0;
}

void carry_size(const GstStructure* from, GstStructure* to, const DevelopOptions& options) {
  const bool turned = turns(options);
  copy_field(from, to, "width", turned ? "height" : "width");
  copy_field(from, to, "height", turned ? "width" : "height");
}

/// 4:2:0 loses an odd row or column, so each format has its own size.
Ref<GstCaps> with_sizes(const FrameSpec& source, Ref<GstCaps> formats,
                        const DevelopOptions& options) {
  developed_size(source, "rgb", options);
  const Ref<GstCaps> each(gst_caps_normalize(formats.release()));
  Ref<GstCaps> result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(each.get()); ++i) try {
      Ref<GstCaps> one(gst_caps_copy_nth(each.get(), i));
      const char* const name =
          gst_structure_get_string(gst_caps_get_structure(one.get(), 0), "format");
      const Size size = developed_size(source, format_named(name), options);
      gst_caps_set_simple(one.get(), "width", G_TYPE_INT, size.width, "height", G_TYPE_INT,
                          size.height, nullptr);
      gst_caps_append(result.get(), one.release());
    } catch (const Error& reason) {
      GST_DEBUG("%s", reason.what());  // It is too small for that format.
    }
  return result;
}

bool is_cuda(GstCaps* caps, guint index) {
  const GstCapsFeatures* const features = gst_caps_get_features(caps, index);
  return !gst_caps_features_is_any(features) && gst_caps_features_contains(features, cuda_feature);
}

/// Sets a field to `wanted`, unless what is downstream allows only others.
void prefer(GstStructure* structure, const char* field, const char* wanted) {
  gst_structure_has_field(structure, field)
      ? void(gst_structure_fixate_field_string(structure, field, wanted))
      : gst_structure_set(structure, field, G_TYPE_STRING, wanted, nullptr);
}

}  // namespace

Ref<GstCaps> developed_caps(GstCaps* input, GstCaps* templates, const DevelopOptions& options) {
  return for_each_pair(input, templates, options, [&](const GstStructure* from, Ref<GstCaps> one) {
    const std::optional<FrameSpec> source = fixed_spec(from);
    return source ? with_sizes(*source, std::move(one), options) : std::move(one);
  });
}

Ref<GstCaps> undeveloped_caps(GstCaps* output, GstCaps* templates, const DevelopOptions& options) {
  // The size that is asked for comes first, so that a source takes it. An odd one may do too.
  Ref<GstCaps> exact =
      for_each_pair(output, templates, options, [&](const GstStructure* from, Ref<GstCaps> one) {
        if (keeps_size(options)) carry_size(from, gst_caps_get_structure(one.get(), 0), options);
        return one;
      });
  Ref<GstCaps> any = for_each_pair(output, templates, options,
                                   [](const GstStructure*, Ref<GstCaps> one) { return one; });
  return Ref<GstCaps>(gst_caps_merge(exact.release(), any.release()));
}

Ref<GstCaps> choose_output(const Picture& input, Ref<GstCaps> offers, const DevelopOptions& options,
                           bool prefers_cuda) {
  offers.reset(gst_caps_normalize(offers.release()));
  const auto penalty = [&](guint i) {
    const char* const ours =
        format_named(gst_structure_get_string(gst_caps_get_structure(offers.get(), i), "format"));
    return std::tuple(is_cuda(offers.get(), i) != prefers_cuda,
                      input.is_raw() || !ours || ours != input.spec.format, i);
  };
  guint best = 0;
  for (guint i = 1; i < gst_caps_get_size(offers.get()); ++i)
    best = std::min(best, i, [&](guint a, guint b) { return penalty(a) < penalty(b); });
  Ref<GstCaps> chosen(gst_caps_copy_nth(offers.get(), best));
  GstStructure* const structure = gst_caps_get_structure(chosen.get(), 0);
  const GstVideoFormat format =
      gst_video_format_from_string(gst_structure_get_string(structure, "format"));
  if (GST_VIDEO_FORMAT_INFO_IS_YUV(gst_video_format_get_info(format))) {
    const GstVideoColorimetry colours =
        colorimetry_of(input.spec.colour, developed_gamma(input, options));
    const bool as_it_is = input.is_ycbcr() && options.gamma == Gamma::none;
    gchar* const name =
        gst_video_colorimetry_to_string(as_it_is ? &input.info->colorimetry : &colours);
    prefer(structure, "colorimetry", name);
    g_free(name);
    prefer(structure, "chroma-site", "mpeg2");
  }
  return Ref<GstCaps>(gst_caps_fixate(chosen.release()));
}

Gamma developed_gamma(const Picture& input, const DevelopOptions& options) {
  if (options.gamma != Gamma::none) return options.gamma == Gamma::srgb ? Gamma::srgb : Gamma::none;
  const bool automatic =
      (options.automatic & FL_AUTO_REST) != 0 && (options.fixed & FL_FIXED_GAMMA) == 0;
  return automatic && input.is_raw() ? Gamma::srgb : input.gamma;
}

bool names_cuda_memory(GstCaps* caps) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (is_cuda(caps, i)) return true;
  }
  return false;
}

}  // namespace plugin
