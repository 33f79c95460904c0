#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "support.hpp"

namespace plugin {

/// An element's `device` property, and the CUDA context that it shares with other elements.
class Device {
 public:
  static GParamSpec* property();
  void set(const GValue* value);
  void get(GValue* value);

  /// A GPU, or `cpu`. Throws if the property names none that works.
  int ordinal();

  /// Null on the CPU, and without GStreamer's CUDA library.
  GstObject* context();

  /// For when the element opens.
  void open(GstElement* element);

  /// Whether that was a query for a CUDA context, and is now answered.
  bool answer(GstElement* element, GstQuery* query) noexcept;

 private:
  std::recursive_mutex mutex_;
  std::string name_ = "auto";
  std::optional<int> ordinal_;
  Ref<GstObject> context_;
};

}  // namespace plugin
