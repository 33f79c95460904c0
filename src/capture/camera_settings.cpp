#include "capture/camera_settings.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

/// Cameras round to their clock's ticks, which is not worth a warning.
bool nearly(double real, double wanted) {
  return std::abs(real - wanted) <= std::abs(wanted) / 200;
}

/// A camera's name for a format does not say where the samples lie in their words.
const PixelFormat* unshifted(const PixelFormat& format) {
  return format.raw() ? with_samples(format, {format.samples.bits, format.samples.packing})
                      : &format;
}

/// Lower is better: the sensor's own samples, then whatever keeps the most colour.
std::ptrdiff_t rank(const FormatOffer& offer) {
  constexpr std::array order{Family::bayer, Family::rgb, Family::yuv420, Family::mono};
  return std::ranges::find(order, offer.format->family) - order.begin();
}

std::string list(std::span<const FormatOffer> offers) {
  std::vector<std::string> names;
  for (const FormatOffer& offer : offers) {
    names.push_back(offer.format ? fmt::format("{} ({})", offer.format->name, offer.name)
                                 : offer.name);
  }
  return names.empty() ? "nothing" : list_alternatives(names);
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

FrameRate settle_rate(const std::string& camera, std::optional<FrameRate> wanted,
                      std::optional<double> fps) {
  if (!fps || !std::isnormal(*fps) || *fps < 0) {
    const FrameRate assumed = wanted.value_or(FrameRate{});
    warn("{} has no frame rate to set or read, so it is taken to give {:g} frames a second{}",
         camera, assumed.fps(),
         wanted ? "" : "; if it does not, state its rate with " + option("fps"));
    return assumed;
  }
  if (wanted && !nearly(*fps, wanted->fps())) {
    warn("{} gives {:g} frames a second, the nearest it can to {:g}", camera, *fps, wanted->fps());
  }
  return FrameRate::from_fps(*fps);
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
      // Setting a rate turns triggers off, so only a rate that was asked for is set again.
      if (options.rate) options.rate = info.rate;
    }
    return camera;
  };
}

}  // namespace fl
