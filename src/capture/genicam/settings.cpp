#include "capture/genicam/settings.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "capture/camera_settings.hpp"

namespace fl::genicam {
namespace {

std::vector<FormatOffer> offered_formats(const Device& device) {
  constexpr auto action = "list the pixel formats of";
  guint code_count = 0;
  guint name_count = 0;
  const std::unique_ptr<gint64[], void (*)(void*)> codes(
      device.call(action, arv_camera_dup_available_pixel_formats, &code_count), g_free);
  const std::unique_ptr<const char*[], void (*)(void*)> names(
      device.call(action, arv_camera_dup_available_pixel_formats_as_strings, &name_count), g_free);
  std::vector<FormatOffer> offers;
  offers.reserve(code_count);
  for (guint i = 0; i < std::min(code_count, name_count); ++i) {
    offers.push_back({names[i], static_cast<uint32_t>(codes[i]), format_named(names[i])});
  }
  return offers;
}

ArvPixelFormat current_format(const Device& device) {
  return device.call("read the pixel format of", arv_camera_get_pixel_format);
}

Size current_size(const Device& device) {
  const auto side = [&](const char* feature) {
    return static_cast<int>(device.call("read the size of", arv_camera_get_integer, feature));
  };
  return {side("Width"), side("Height")};
}

/// The values that an integer feature takes.
struct IntegerRange {
  IntegerRange(const Device& device, const char* feature) {
    const std::string action = fmt::format("read the limits of {} of", feature);
    device.call(action, arv_camera_get_integer_bounds, feature, &least, &most);
    step = std::max<gint64>(device.call(action, arv_camera_get_integer_increment, feature), 1);
  }

  bool contains(gint64 value) const {
    return value >= least && value <= most && (value - least) % step == 0;
  }
  std::string describe() const {
    return fmt::format("from {} to {}{}", least, most,
                       step > 1 ? fmt::format(" in steps of {}", step) : "");
  }

  gint64 least = 0;
  gint64 most = 0;
  gint64 step = 1;
};

void set_size(const Device& device, Size size) {
  if (current_size(device) == size) return;
  // The largest size depends on the ROI's offset.
  device.call("move the region of", arv_camera_set_region, 0, 0, 0, 0);
  const IntegerRange widths(device, "Width");
  const IntegerRange heights(device, "Height");
  if (widths.contains(size.width) && heights.contains(size.height)) {
    device.call("set the size of", arv_camera_set_region, 0, 0, size.width, size.height);
  }
  if (current_size(device) == size) return;
  fail(Fault::argument, "{} does not give {}x{}; it offers widths {} and heights {}", device.name,
       size.width, size.height, widths.describe(), heights.describe());
}

size_t settle_pitch(const Device& device, const ImageSpec& spec, int64_t stride) {
  const auto row_bytes = static_cast<int64_t>(spec.extent(0).row_bytes);
  if (stride > 0 && device.has("LinePitchEnable")) {
    device.call("pad the rows of", arv_camera_set_boolean, "LinePitchEnable", TRUE);
  }
  int64_t pitch = row_bytes;
  std::string offer = fmt::format("it has no LinePitch to set, and its rows are {} bytes", pitch);
  if (device.has("LinePitch")) {
    if (stride > 0) {
      const IntegerRange pitches(device, "LinePitch");
      offer = "it offers " + pitches.describe();
      if (pitches.contains(stride)) {
        device.call("set the stride of", arv_camera_set_integer, "LinePitch", stride);
      }
    }
    pitch = std::max<int64_t>(
        row_bytes, device.call("read the stride of", arv_camera_get_integer, "LinePitch"));
  }
  if (stride > 0 && pitch != stride) {
    fail(Fault::argument, "{} does not give a stride of {} bytes; {}", device.name, stride, offer);
  }
  return pitch;
}

/// Aravis's functions for a setting, which know each vendor's features for it.
struct Control {
  const char* name;
  const char* unit;
  const char* automation;
  gboolean (*available)(ArvCamera*, GError**);
  void (*bounds)(ArvCamera*, double*, double*, GError**);
  void (*set)(ArvCamera*, double, GError**);
  double (*get)(ArvCamera*, GError**);
};

constexpr Control exposure{"exposure",
                           " microseconds",
                           "ExposureAuto",
                           arv_camera_is_exposure_time_available,
                           arv_camera_get_exposure_time_bounds,
                           arv_camera_set_exposure_time,
                           arv_camera_get_exposure_time};
constexpr Control gain{"gain",
                       "",
                       "GainAuto",
                       arv_camera_is_gain_available,
                       arv_camera_get_gain_bounds,
                       arv_camera_set_gain,
                       arv_camera_get_gain};

void set_control(const Device& device, const Control& control, double value) {
  const std::string action = fmt::format("set the {} of", control.name);
  if (device.has(control.automation)) {
    device.call(action, arv_camera_set_string, control.automation, "Off");
  }
  if (!device.call(action, control.available)) {
    fail(Fault::argument, "{0} has no {1} control; leave the {1} out", device.name, control.name);
  }
  NumericControl setting{control.name, control.unit, 0, 0, [&](double wanted) {
                           device.call(action, control.set, wanted);
                           return device.call(action, control.get);
                         }};
  device.call(action, control.bounds, &setting.least, &setting.most);
  set_checked(device.name, setting, value);
}

std::optional<double> set_rate(const Device& device, std::optional<FrameRate> wanted) {
  constexpr auto action = "read the frame rate of";
  // Some cameras hide the feature until Aravis, in setting it, has enabled it.
  const auto adjustable = [&] { return device.call(action, arv_camera_is_frame_rate_available); };
  if (wanted && (adjustable() || device.has("AcquisitionFrameRateEnable"))) {
    device.call("set the frame rate of", arv_camera_set_frame_rate, wanted->fps());
  }
  // Where these exist, the rate that was set is only a limit, which the exposure or the link
  // lowers.
  for (const char* const real :
       {"AcquisitionResultingFrameRate", "ResultingFrameRate", "ResultingFrameRateAbs"}) {
    if (device.has(real)) return device.call(action, arv_camera_get_float, real);
  }
  if (!adjustable()) return std::nullopt;
  return device.call(action, arv_camera_get_frame_rate);
}

}  // namespace

// The order matters, as each setting limits the range of those after it.
Setup configure(const Device& device, const SourceOptions& options) {
  // A program that was killed leaves the camera acquiring, which locks its format.
  arv_camera_stop_acquisition(device.camera.get(), nullptr);
  if (device.has("AcquisitionMode")) {
    device.call("set the acquisition mode of", arv_camera_set_acquisition_mode,
                ARV_ACQUISITION_MODE_CONTINUOUS);
  }

  const ArvPixelFormat before = current_format(device);
  const FormatOffer format = choose_format(device.name, offered_formats(device), before, options);
  if (format.code != before) {
    device.call("set the pixel format of", arv_camera_set_pixel_format, format.code);
  }
  if (options.size) set_size(device, *options.size);
  if (current_format(device) != format.code) {
    fail(Fault::argument, "{} lists {}, but did not keep it; choose another format or size",
         device.name, format.name);
  }
  const ImageSpec spec{format.format, current_size(device)};
  validate(spec);
  const size_t pitch = settle_pitch(device, spec, options.stride);

  if (options.exposure_us) set_control(device, exposure, *options.exposure_us);
  if (options.gain) set_control(device, gain, *options.gain);
  const FrameRate rate = settle_rate(device.name, options.rate, set_rate(device, options.rate));
  return {{spec, Place::host_for(choose_gpu(options.device)), rate},
          format.code,
          pitch,
          device.call("read the payload size of", arv_camera_get_payload)};
}

}  // namespace fl::genicam
