#include "support.hpp"

GST_DEBUG_CATEGORY(framelane_debug);

namespace plugin {

void post(void* element, GstMessageType type, const std::exception& failure) {
  const auto* const ours = dynamic_cast<const Error*>(&failure);
  const bool of_settings =
      ours && (ours->status() == FL_ERROR_ARGUMENT || ours->status() == FL_ERROR_INPUT);
  gst_element_message_full(GST_ELEMENT(element), type, GST_LIBRARY_ERROR,
                           of_settings ? GST_LIBRARY_ERROR_SETTINGS : GST_LIBRARY_ERROR_FAILED,
                           g_strdup(failure.what()), nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

GType enumeration(const char* name, std::initializer_list<const char*> nicks) {
  auto* const values = g_new0(GEnumValue, nicks.size() + 1);  // A type lasts for good.
  for (int i = 0; const char* nick : nicks) {
    values[i] = {i, nick, nick};
    ++i;
  }
  return g_enum_register_static(name, values);
}

void add_pad(GstElementClass* element, GstPadDirection direction, const std::string& caps) {
  const Ref<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
  const char* const name = direction == GST_PAD_SRC ? "src" : "sink";
  gst_element_class_add_pad_template(
      element, gst_pad_template_new(name, direction, GST_PAD_ALWAYS, parsed.get()));
}

namespace {

void log_notice(fl_log_level level, const char* message, void* /*user*/) {
  GST_CAT_LEVEL_LOG(framelane_debug, level == FL_LOG_WARNING ? GST_LEVEL_WARNING : GST_LEVEL_INFO,
                    nullptr, "%s", message);
}

gboolean start_plugin(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(framelane_debug, "framelane", 0, "framelane's elements and library");
  if (!fl_has_log_callback()) {
    fl_set_log_callback(log_notice, nullptr);
    fl_set_option_spelling(FL_SPELLING_KEYWORDS);
  }
  return gst_element_register(plugin, "framelanedevelop", GST_RANK_NONE, develop_type()) &&
         gst_element_register(plugin, "framelaneh264enc", GST_RANK_NONE,
                              encoder_type(Codec::h264)) &&
         gst_element_register(plugin, "framelaneh265enc", GST_RANK_NONE, encoder_type(Codec::hevc));
}

}  // namespace
}  // namespace plugin

#define PACKAGE "framelane"
// GStreamer before 1.24 warns of any licence that it does not know, and Apache-2.0 is one.
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, framelane,
                  "Raw camera frames to pictures, H.264 and HEVC, on a GPU or the CPU",
                  plugin::start_plugin, FRAMELANE_VERSION, "Apache 2.0", PACKAGE, PACKAGE)
