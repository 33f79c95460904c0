#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "develop_properties.hpp"

namespace plugin {

/// The picture options. Any thread may change them, and the stream takes them up between frames.
class Options {
 public:
  Options() {
    for (const PictureProperty& property : picture_properties()) {
      g_param_value_set_default(property.spec,
                                g_value_init(&values_[property.spec], property.spec->value_type));
    }
  }
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() {
    for (auto& [spec, value] : values_) g_value_unset(&value);
  }

  void get(GParamSpec* spec, GValue* value) {
    const std::lock_guard lock(mutex_);
    g_value_copy(&values_.at(spec), value);
  }

  /// While there is a stream, a value that does not suit it throws and changes nothing. Before, it
  /// is judged when the stream starts. `judge_new_size` may throw too.
  void set(GParamSpec* spec, const GValue* value, const std::function<void(Size)>& judge_new_size) {
    const std::lock_guard lock(mutex_);
    if (stream_) {
      DevelopOptions tried = make(spec, value);
      const Size size = developed_size(stream_->input, stream_->format, tried);
      const Size now = developed_size(stream_->input, stream_->format, current_.value());
      if (size.width != now.width || size.height != now.height) judge_new_size(size);
      waiting_ = std::move(tried);
    } else {
      current_.reset();
    }
    g_value_copy(value, &values_.at(spec));
  }

  /// Those that the caps and the frames follow now.
  DevelopOptions current() {
    const std::lock_guard lock(mutex_);
    return current_ ? *current_ : current_.emplace(make());
  }

  /// Makes the latest change current, if there is one.
  std::optional<DevelopOptions> take_change() {
    const std::lock_guard lock(mutex_);
    if (waiting_) current_ = waiting_;
    return std::exchange(waiting_, std::nullopt);
  }

  void start_stream(const FrameSpec& input, const std::string& format) {
    const std::lock_guard lock(mutex_);
    if (!current_) current_ = make();
    stream_ = {input, format};
  }

  /// The files are read again for the next.
  void end_stream() {
    const std::lock_guard lock(mutex_);
    stream_.reset();
    current_ = waiting_ = std::nullopt;
    files_ = {};
  }

 private:
  struct Formats {
    FrameSpec input;
    std::string format;
  };

  DevelopOptions make(GParamSpec* changed = nullptr, const GValue* value = nullptr) {
    cli::PictureSettings settings;
    for (const auto& [spec, apply] : picture_properties())
      apply(settings, spec == changed ? value : &values_.at(spec));
    return settings.options(files_);
  }

  std::mutex mutex_;
  std::map<GParamSpec*, GValue> values_;
  cli::CalibrationFiles files_;
  std::optional<Formats> stream_;
  std::optional<DevelopOptions> current_;
  std::optional<DevelopOptions> waiting_;
};

}  // namespace plugin
