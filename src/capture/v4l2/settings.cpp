#include "capture/v4l2/settings.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "capture/camera_settings.hpp"
#include "capture/v4l2/controls.hpp"
#include "capture/v4l2/features.hpp"
#include "capture/v4l2/modes.hpp"
#include "capture/v4l2/pixels.hpp"
#include "capture/v4l2/tegra.hpp"
#include "capture/v4l2/usb_identity.hpp"

namespace fl::v4l2 {
namespace {

/// V4L2 has no standard trigger. Arducam, The Imaging Source, Vision Components and others have a
/// control of this name, in which 0 is off.
constexpr const char* trigger_control = "trigger_mode";

void require_as_asked(const Device& device, const Format& wanted, const Format& given,
                      const SourceOptions& options) {
  const std::string name = name_of_fourcc(wanted.fourcc);
  if (given.fourcc != wanted.fourcc) {
    fail(Fault::argument, "{} lists {}, but gives {} in its place at {}", device.path(), name,
         name_of_fourcc(given.fourcc), size_text(wanted.size));
  }
  if (given.size != wanted.size) {
    if (!options.size) {
      inform("{} gives {} at {}, not {}", device.path(), name, size_text(given.size),
             size_text(wanted.size));
    } else {
      const std::vector<std::string> sizes = offered_sizes(device, given.fourcc);
      fail(Fault::argument, "{} does not give {} at {}; the nearest is {}{}", device.path(), name,
           size_text(wanted.size), size_text(given.size),
           sizes.empty() ? "" : ", and it offers " + list_alternatives(sizes));
    }
  }
  if (options.stride > 0 && given.planes[0].pitch != options.stride) {
    fail(Fault::argument, "{} does not give a stride of {} bytes; the nearest is {}", device.path(),
         options.stride, given.planes[0].pitch);
  }
}

/// Sets the time from frame to frame if one is given, and returns what it then is.
std::optional<v4l2_fract> interval(const Device& device, const Queue& queue,
                                   std::optional<v4l2_fract> wanted = std::nullopt) {
  v4l2_streamparm parameters{};
  parameters.type = queue.type();
  v4l2_captureparm& capture = parameters.parm.capture;
  if (device.attempt(VIDIOC_G_PARM, &parameters) != 0) return std::nullopt;
  if (wanted && (capture.capability & V4L2_CAP_TIMEPERFRAME) != 0) {
    capture.timeperframe = *wanted;
    if (device.attempt(VIDIOC_S_PARM, &parameters) != 0) return interval(device, queue);
  }
  if (capture.timeperframe.numerator == 0) return std::nullopt;
  return capture.timeperframe;
}

std::optional<double> fps_of(const Device& device, const Queue& queue) {
  if (const std::optional<Tegra> tegra = Tegra::of(device)) return tegra->fps();
  const std::optional<v4l2_fract> time = interval(device, queue);
  if (!time) return std::nullopt;
  return static_cast<double>(time->denominator) / time->numerator;
}

/// The driver takes the nearest that it has.
void set_rate(const Device& device, const Queue& queue, FrameRate rate) {
  if (const std::optional<Tegra> tegra = Tegra::of(device)) return tegra->set_fps(rate.fps());
  interval(
      device, queue,
      v4l2_fract{static_cast<uint32_t>(rate.denominator), static_cast<uint32_t>(rate.numerator)});
}

/// Sets the format, the size and the rate.
Setup set_mode(const Device& device, Queue& queue, const SourceOptions& options) {
  const Format before = queue.format();
  const std::optional<v4l2_fract> interval_before = interval(device, queue);
  Format wanted{.size = options.size.value_or(before.size)};
  const auto fps = options.rate ? std::optional(options.rate->fps()) : std::nullopt;
  FormatOffer chosen = choose_fourcc(device, queue, options, wanted.size, fps);
  wanted.fourcc = chosen.code;
  const bool unchanged = wanted.fourcc == before.fourcc && wanted.size == before.size;
  if (unchanged) wanted = before;
  if (options.stride > 0) {
    const size_t pitch = std::min<size_t>(options.stride, max_pitch);
    const bool halved = chosen.format->planes == 3;
    wanted.plane_count = chosen.format->planes;
    for (int i = 0; i < wanted.plane_count; ++i) {
      wanted.planes[i] = {static_cast<uint32_t>(i > 0 && halved ? pitch / 2 : pitch)};
    }
  }
  const size_t row_bytes = is_jpeg(wanted.fourcc)
                               ? size_t{2} * wanted.size.width
                               : spec_of(wanted, *chosen.format).extent(0).row_bytes;
  std::optional<Tegra> tegra = Tegra::of(device);
  if (tegra) tegra->prepare(wanted.fourcc, wanted.size, fps, row_bytes, options.stride);
  const Format given = queue.set_format(wanted);
  require_as_asked(device, wanted, given, options);
  if (tegra) {
    tegra->apply_controls();
    const int shift = Tegra::shift_of(*chosen.format);
    if (shift > 0 && chosen.format->samples.shift == 0)
      chosen.format = &with_shift(*chosen.format, shift);
  }
  const ImageSpec spec = spec_of(given, *chosen.format);
  validate(spec);

  // Setting a format, even the same one, returns a USB camera to its default rate.
  if (options.rate) {
    set_rate(device, queue, *options.rate);
  } else if (unchanged) {
    interval(device, queue, interval_before);
  }
  return {{spec}, given};
}

void set_trigger(const ControlMap& controls, const std::string& source) {
  if (source.empty()) return;
  const std::optional<int64_t> mode = controls.number(trigger_control);
  if (lower_case(source) != "off") {
    fail(Fault::argument,
         "{} cannot take the trigger '{}', as Video4Linux has no standard one; {} with {}",
         controls.camera(), printable(source),
         mode ? fmt::format("set its control '{}'", trigger_control)
              : "if its driver has a control for that, set it",
         features_option());
  }
  if (mode.value_or(0) != 0) set_feature(controls, {trigger_control, "0"});
}

/// Returns the features as they were read back. They come last, so that they have the last word.
NamedTexts set_controls(const Device& device, const SourceOptions& options) {
  const ControlMap controls(device);
  set_trigger(controls, options.trigger);
  if (options.exposure_us) set_exposure(device, *options.exposure_us);
  if (options.gain) set_gain(device, *options.gain);
  NamedTexts applied;
  for (const NamedText& feature : options.features)
    applied.push_back(set_feature(controls, feature));
  return applied;
}

/// A Jetson's `sensor_mode` among the features stands for a size, and is needed for the format.
SourceOptions with_sensor_mode(const Device& device, const Queue& queue, SourceOptions options) {
  const auto feature = std::ranges::find(options.features, "sensor_mode", &NamedText::name);
  const std::optional<Tegra> tegra = Tegra::of(device);
  if (!tegra || feature == options.features.end()) return options;
  set_feature(ControlMap(device), *feature);
  const std::optional<Size> size = tegra->size_of_mode(queue.format().fourcc);
  if (size && options.size.value_or(*size) != *size) {
    fail(Fault::argument, "the sensor_mode {} of {} gives {}, not {}; ask for only one of them",
         printable(feature->value), device.path(), size_text(*size), size_text(*options.size));
  }
  if (size) options.size = size;
  return options;
}

/// Reads back all but the features, into a setup that has its picture.
void read_back(const Device& device, const Queue& queue, const SourceOptions& options,
               Setup& setup) {
  SourceInfo& info = setup.info;
  const std::optional<double> exposure_us = fixed_exposure(device);
  // A USB camera's timestamp is from the start of the exposure, and others' from its end.
  if (exposure_us && device.driver() != "uvcvideo")
    info.exposure_ns = std::llround(*exposure_us * 1000);
  std::optional<double> fps = fps_of(device, queue);
  const bool triggered = ControlMap(device).number(trigger_control).value_or(0) != 0;
  if (triggered) {
    info.pacing = Pacing::hardware_trigger;
    if (options.rate && fps && *fps < trigger_headroom * options.rate->fps()) {
      constexpr FrameRate fastest{100'000, 1};
      set_rate(device, queue, fastest);
      fps = fps_of(device, queue);
    }
  }
  settle_rate(device.path(), options.rate, fps, info);

  const auto text = [](std::optional<double> value) { return value ? feature_text(*value) : ""; };
  const UsbIdentity usb = usb_identity(device);
  info.serial = usb.serial;
  note_setting(info, "vendor", usb.vendor);
  note_setting(info, "model", device.card());
  note_setting(info, "firmware", usb.firmware);
  note_setting(info, "driver", device.driver());
  note_setting(info, "format", name_of_fourcc(setup.format.fourcc));
  note_size_and_rate(info);
  note_setting(info, "exposure_us", text(exposure_us));
  note_setting(info, "gain", text(fixed_gain(device)));
  note_setting(info, "trigger", triggered ? trigger_control : "off");
}

}  // namespace

void adjust(const Device& device, Queue& queue, const SourceOptions& options) {
  if (options.format || options.size || !options.fourcc.empty()) {
    set_mode(device, queue, options);
  } else if (options.rate) {
    set_rate(device, queue, *options.rate);
  }
  set_controls(device, options);
}

Setup configure(const Device& device, Queue& queue, const SourceOptions& asked) {
  const SourceOptions options = with_sensor_mode(device, queue, asked);
  // The mode limits controls such as the exposure. But others, such as a flip or a sensor's mode,
  // change the format, or are needed for it, and the mode is then set again.
  Setup setup;
  const auto settle_mode = [&] { setup = set_mode(device, queue, options); };
  if (options.features.empty()) {
    settle_mode();
  } else {
    tentatively(settle_mode);
  }
  const NamedTexts features = set_controls(device, options);
  const Format now = queue.format();
  if (now.fourcc != setup.format.fourcc || now.size != setup.format.size) settle_mode();

  setup.info.place = Place::host_for(choose_gpu(options.device));
  read_back(device, queue, options, setup);
  setup.info.settings.insert(setup.info.settings.end(), features.begin(), features.end());
  return setup;
}

}  // namespace fl::v4l2
