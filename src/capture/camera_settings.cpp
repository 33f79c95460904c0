#include "capture/camera_settings.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

/// A camera's name for a format does not say where the samples lie in their words.
const PixelFormat* unshifted(const PixelFormat& format) {
  return format.raw() ? with_samples(format, {format.samples.bits, format.samples.packing})
                      : &format;
}

/// Lower is better: the sensor's own samples, then whatever keeps the most colour.
std::ptrdiff_t rank(const FormatOffer& offer) {
  constexpr std::array order{Family::bayer, Family::rgb, Family::yuv422, Family::yuv420,
                             Family::mono};
  return std::ranges::find(order, offer.format->family) - order.begin();
}

std::string list(std::span<const FormatOffer> offers) {
  std::vector<std::string> names;
  for (const FormatOffer& offer : offers) {
    names.push_back(offer.format ? fmt::format("{} ({})", offer.format->name, offer.name)
                                 : offer.name);
  }
  return names.empty() ? "nothing" : printable(list_alternatives(names));
}

void settle_trigger_rate(const std::string& camera, std::optional<double> fastest,
                         SourceInfo& info) {
  const double fps = info.rate.fps();
  if (!info.rate_is_known && info.pacing == Pacing::hardware_trigger) {
    warn(
        "{} waits for a trigger, which is taken to come {:g} times a second; state its rate with "
        "{}, or let the camera run free with {}",
        camera, fps, option("fps"), option("trigger", "off"));
    return;
  }
  if (!std::exchange(info.rate_is_known, true)) {
    warn("{} is triggered by software {:g} times a second; choose the rate with {}", camera, fps,
         option("fps"));
  }
  double most = fastest.value_or(INFINITY);
  if (info.exposure_ns > 0) most = std::min(most, 1e9 / static_cast<double>(info.exposure_ns));
  if (most < fps && !nearly(most, fps)) {
    warn(
        "{} can take only {:g} frames a second, so it will miss some of {:g} triggers; shorten "
        "the exposure, or lower the size or the rate",
        camera, most, fps);
  }
}

}  // namespace

const PixelFormat* format_named(std::string_view name) try {
  return &find_format(name);
} catch (const Error&) {
  return nullptr;
}

FormatOffer choose_format(const std::string& camera, std::span<const FormatOffer> offers,
                          uint32_t current, const SourceOptions& options) {
  std::vector<FormatOffer> usable(offers.begin(), offers.end());
  std::erase_if(usable, [](const FormatOffer& offer) { return !offer.format; });
  if (usable.empty()) {
    fail(Fault::input, "{} has no pixel format that framelane reads; it offers {}", camera,
         list(offers));
  }
  const auto penalty = [&](const FormatOffer& offer) {
    const bool unwanted = options.format && offer.format != unshifted(*options.format);
    return std::tuple(unwanted, offer.code != current, rank(offer));
  };
  FormatOffer chosen = *std::ranges::min_element(usable, {}, penalty);
  if (options.format) {
    if (chosen.format != unshifted(*options.format)) {
      fail(Fault::argument, "{} does not give {}; it offers {}", camera, options.format->name,
           list(usable));
    }
    chosen.format = options.format;
  } else if (chosen.code != current) {
    inform("{} is set to a pixel format that framelane does not read, so it is switched to {}",
           camera, list({&chosen, 1}));
  }
  if (options.shift != 0) chosen.format = &with_shift(*chosen.format, options.shift);
  return chosen;
}

bool nearly(double real, double wanted) {
  return std::abs(real - wanted) <= std::abs(wanted) / 200;
}

void settle_rate(const std::string& camera, std::optional<FrameRate> wanted,
                 std::optional<double> fps, SourceInfo& info) {
  if (fps && (!std::isnormal(*fps) || *fps < 0)) fps.reset();
  info.rate = wanted.value_or(FrameRate{});
  info.rate_is_known = wanted.has_value();
  if (info.pacing != Pacing::free_running) return settle_trigger_rate(camera, fps, info);
  if (!fps) {
    warn("{} has no frame rate to set or read, so it is taken to give {:g} frames a second{}",
         camera, info.rate.fps(),
         wanted ? "" : "; if it does not, state its rate with " + option("fps"));
    return;
  }
  if (wanted && !nearly(*fps, wanted->fps())) {
    warn("{} gives {:g} frames a second, the nearest it can to {:g}", camera, *fps, wanted->fps());
  }
  info.rate = FrameRate::from_fps(*fps);
  info.rate_is_known = true;
}

void tentatively(const std::function<void()>& step) try { step(); } catch (const Error&) {
  // The caller tries again, or does without.
}

void note_setting(SourceInfo& info, std::string name, std::string value) {
  if (!value.empty()) info.settings.push_back({std::move(name), std::move(value)});
}

void note_size_and_rate(SourceInfo& info) {
  note_setting(info, "size", fmt::format("{}x{}", info.spec.size.width, info.spec.size.height));
  if (info.rate_is_known) note_setting(info, "fps", fmt::format("{:.9g}", info.rate.fps()));
}

void set_checked(const std::string& camera, const NumericControl& setting, double value) {
  if (!(value >= setting.least && value <= setting.most)) {
    fail(Fault::argument, "the {} of {} goes from {:.9g} to {:.9g}{}, and cannot be {:.9g}",
         setting.name, camera, setting.least, setting.most, setting.unit, value);
  }
  if (const double real = setting.set(value); !nearly(real, value)) {
    warn("the {} of {} is {:.9g}{}, the nearest it can be to {:.9g}", setting.name, camera, real,
         setting.unit, value);
  }
}

Connect restoring_mode(SourceOptions options,
                       std::function<std::unique_ptr<Camera>(const SourceOptions&)> connect) {
  return [options, connect = std::move(connect), first = true]() mutable {
    std::unique_ptr<Camera> camera = connect(options);
    if (std::exchange(first, false)) {
      const SourceInfo& info = camera->info();
      options.format = info.spec.format;
      options.size = info.spec.size;
      if (info.rate_is_known) options.rate = info.rate;
    }
    return camera;
  };
}

}  // namespace fl
