#pragma once

#include <gst/gst.h>

#include <framelane/framelane.hpp>
#include <memory>
#include <string>

GST_DEBUG_CATEGORY_EXTERN(framelane_debug);
#define GST_CAT_DEFAULT framelane_debug

/// What joins C++ to GStreamer's conventions.
namespace plugin {

using namespace framelane;

struct Unref {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(void* object) const { gst_object_unref(object); }
};

template <class T>
using Ref = std::unique_ptr<T, Unref>;

[[noreturn]] inline void refuse(const std::string& reason) {
  throw Error(FL_ERROR_ARGUMENT, reason.c_str());
}

/// Puts a failure on the element's bus.
void post(void* element, GstMessageType type, const std::exception& failure);

/// Runs the body of a virtual method. No exception may unwind through GStreamer.
template <class Result, class Body>
Result guarded(void* element, Result on_failure, Body body) noexcept try {
  return body();
} catch (const std::exception& failure) {
  post(element, GST_MESSAGE_ERROR, failure);
  return on_failure;
}

inline constexpr auto changes_when_ready =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY);
inline constexpr auto changes_while_playing = static_cast<GParamFlags>(
    G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING);

/// Registers an enumeration whose values count from 0.
GType enumeration(const char* name, std::initializer_list<const char*> nicks);

inline std::string text_in(const GValue* value) {
  const char* const text = g_value_get_string(value);
  return text ? text : "";
}

void add_pad(GstElementClass* element, GstPadDirection direction, const std::string& caps);

GType develop_type();
GType encoder_type(Codec codec);

}  // namespace plugin
