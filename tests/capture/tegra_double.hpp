#pragma once

#include <linux/videodev2.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "format/image.hpp"

namespace testing_support {

/// Behaves as NVIDIA's tegra-video of R36.4 does with an IMX219 whose overlay has
/// use_sensor_mode_id: see tegracam_ctrls.c, tegracam_v4l2.c, camera_common.c and vi/vi5_fops.c.
struct TegraDouble {
  struct Mode {
    fl::Size size;
    uint32_t fps;
  };
  struct Control {
    std::string_view name;
    v4l2_ctrl_type type;
    int64_t least;
    int64_t most;
    int64_t usual;
    int64_t value = 0;
  };
  /// The registers.
  struct Sensor {
    int mode = 0;
    double fps = 0;
    int64_t exposure_us = 0;
    int64_t gain = 0;
  };
  enum Id : uint32_t {
    sensor_mode = 0x9a2008,
    gain,
    exposure,
    frame_rate,
    bypass = 0x9a2064,
    override_enable,
    properties = 0x9a206b,
    stride = 0x9a206e
  };
  static constexpr uint32_t most_modes = 30;
  static constexpr uint32_t property_words = 38;

  std::string_view name = "tegra-video";
  uint32_t capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
  int streamon_error = 0;
  std::set<int> lost{};  ///< These two are by the sensor's own count.
  std::set<int> spoilt{};
  std::vector<Mode> modes{
      {{3280, 2464}, 21}, {{1640, 1232}, 30}, {{1280, 720}, 60}, {{1280, 720}, 120}};
  Sensor sensor{};
  v4l2_pix_format format{};

  explicit TegraDouble(uint32_t framerate_factor = 1'000'000) : factor_(framerate_factor) {
    set_format(modes[0].size);
  }

  /// Returns 0, or errno.
  int answer(unsigned long request, void* argument) {
    const auto with = [&]<class T>(int (TegraDouble::*handler)(unsigned long, T&)) {
      return (this->*handler)(request, *static_cast<T*>(argument));
    };
    switch (request) {
      case VIDIOC_QUERYCAP: return with(&TegraDouble::describe);
      case VIDIOC_ENUM_FMT: return with(&TegraDouble::list_format);
      case VIDIOC_ENUM_FRAMESIZES: return with(&TegraDouble::list_size);
      case VIDIOC_G_FMT:
      case VIDIOC_S_FMT: return with(&TegraDouble::exchange_format);
      case VIDIOC_QUERY_EXT_CTRL: return with(&TegraDouble::describe_control);
      case VIDIOC_G_EXT_CTRLS:
      case VIDIOC_S_EXT_CTRLS: return with(&TegraDouble::exchange_control);
      case VIDIOC_QBUF:
      case VIDIOC_DQBUF: return with(&TegraDouble::exchange_buffer);
      case VIDIOC_REQBUFS:
      case VIDIOC_STREAMOFF: queued_.clear(); return 0;
      case VIDIOC_STREAMON: return start();
      default: return ENOTTY;  // It has no G_PARM or S_PARM.
    }
  }

 private:
  int describe(unsigned long /*request*/, v4l2_capability& about) {
    std::ranges::copy(name, about.driver);
    about.capabilities = capabilities;
    return 0;
  }

  int list_format(unsigned long /*request*/, v4l2_fmtdesc& entry) {
    entry.pixelformat = format.pixelformat;
    return entry.index == 0 ? 0 : EINVAL;
  }

  int list_size(unsigned long /*request*/, v4l2_frmsizeenum& entry) {
    if (entry.index >= modes.size()) return EINVAL;
    entry.type = V4L2_FRMSIZE_TYPE_DISCRETE;
    entry.discrete.width = modes[entry.index].size.width;
    entry.discrete.height = modes[entry.index].size.height;
    return 0;
  }

  /// The control chooses the mode, and any size but that mode's gives the first mode's.
  void set_format(fl::Size size) {
    mode_ = static_cast<int>(controls_.at(sensor_mode).value);
    if (size != modes[mode_].size) size = modes[0].size;
    format.pixelformat = V4L2_PIX_FMT_SRGGB10;
    format.field = V4L2_FIELD_NONE;
    format.width = size.width;
    format.height = size.height;
    format.bytesperline = std::max<int64_t>(controls_.at(stride).value, 2 * size.width);
    format.sizeimage = format.bytesperline * format.height;
    Control& rate = controls_.at(frame_rate);
    rate.least = 2 * int64_t{factor_};
    rate.most = rate.usual = int64_t{modes[mode_].fps} * factor_;
    // A new range moves a value into it, and not to its default.
    for (auto& [id, each] : controls_) each.value = std::clamp(each.value, each.least, each.most);
  }

  int exchange_format(unsigned long request, v4l2_format& given) {
    v4l2_pix_format& pixels = given.fmt.pix;
    if (request == VIDIOC_S_FMT) {
      set_format({static_cast<int>(pixels.width), static_cast<int>(pixels.height)});
    }
    pixels = format;
    return 0;
  }

  int describe_control(unsigned long /*request*/, v4l2_query_ext_ctrl& about) {
    const uint32_t id = about.id & V4L2_CTRL_ID_MASK;
    auto found =
        (about.id & V4L2_CTRL_FLAG_NEXT_CTRL) != 0 ? controls_.upper_bound(id) : controls_.find(id);
    if (found == controls_.end()) return EINVAL;
    const Control& control = found->second;
    about = {};
    about.id = found->first;
    about.type = control.type;
    about.minimum = control.least;
    about.maximum = control.most;
    about.default_value = control.usual;
    std::ranges::copy(control.name, about.name);
    if (about.id == properties) {
      about.nr_of_dims = 2;
      about.dims[0] = most_modes;
      about.dims[1] = property_words;
    }
    return 0;
  }

  int exchange_control(unsigned long request, v4l2_ext_controls& list) {
    v4l2_ext_control& entry = *list.controls;
    if (!controls_.contains(entry.id)) return EINVAL;
    if (entry.id == properties) {
      if (entry.size < modes.size() * property_words * sizeof(uint32_t)) return ENOSPC;
      for (size_t i = 0; i < modes.size(); ++i) {
        entry.p_u32[i * property_words + 1] = factor_;
        entry.p_u32[i * property_words + 8] = modes[i].fps * factor_;
      }
      return 0;
    }
    Control& control = controls_.at(entry.id);
    const bool wide = control.type == V4L2_CTRL_TYPE_INTEGER64;
    if (request == VIDIOC_S_EXT_CTRLS) {
      control.value = std::clamp(wide ? int64_t{entry.value64} : int64_t{entry.value},
                                 control.least, control.most);
    }
    wide ? entry.value64 = control.value : entry.value = static_cast<int32_t>(control.value);
    return 0;
  }

  /// The mode's table overwrites whatever was set before.
  int start() {
    if (streamon_error != 0) return streamon_error;
    sensor = {mode_, static_cast<double>(modes[mode_].fps), 1000, 16};
    if (controls_.at(override_enable).value != 0) {
      sensor = {mode_, static_cast<double>(controls_.at(frame_rate).value) / factor_,
                controls_.at(exposure).value, controls_.at(gain).value};
    }
    exposed_ = 0;
    returned_ = 0;
    return 0;
  }

  int exchange_buffer(unsigned long request, v4l2_buffer& buffer) {
    if (request == VIDIOC_QBUF) {
      queued_.push_back(buffer);
      return 0;
    }
    if (queued_.empty() || controls_.at(bypass).value != 0) return EAGAIN;
    buffer = queued_.front();
    queued_.pop_front();
    while (lost.contains(exposed_)) ++exposed_;
    const auto microseconds = static_cast<int64_t>(1e6 * (100 + exposed_ / sensor.fps));
    buffer.timestamp = {microseconds / 1'000'000, microseconds % 1'000'000};
    buffer.flags = spoilt.contains(exposed_++) ? V4L2_BUF_FLAG_ERROR : 0;
    buffer.sequence = returned_++;
    buffer.bytesused = format.sizeimage;
    return 0;
  }

  uint32_t factor_;
  std::map<uint32_t, Control> controls_{
      {sensor_mode, {"Sensor Mode", V4L2_CTRL_TYPE_INTEGER64, 0, 4, 0}},
      {gain, {"Gain", V4L2_CTRL_TYPE_INTEGER64, 16, 171, 16}},
      {exposure, {"Exposure", V4L2_CTRL_TYPE_INTEGER64, 13, 683'710, 2495}},
      {frame_rate, {"Frame Rate", V4L2_CTRL_TYPE_INTEGER64, 0, 0, 0}},
      // The ISP's daemon leaves it on.
      {bypass, {"Bypass Mode", V4L2_CTRL_TYPE_INTEGER_MENU, 0, 1, 0, 1}},
      {override_enable, {"Override Enable", V4L2_CTRL_TYPE_INTEGER_MENU, 0, 1, 0}},
      {properties, {"Sensor Control Properties", V4L2_CTRL_TYPE_U32, 0, UINT32_MAX, 0}},
      {stride, {"Preferred Stride", V4L2_CTRL_TYPE_INTEGER, 0, 65535, 0}}};
  int mode_ = 0;
  int exposed_ = 0;
  uint32_t returned_ = 0;
  std::deque<v4l2_buffer> queued_;
};

}  // namespace testing_support
