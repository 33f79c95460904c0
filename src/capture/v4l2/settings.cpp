#include "capture/v4l2/settings.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "capture/camera_settings.hpp"
#include "capture/v4l2/controls.hpp"
#include "capture/v4l2/pixels.hpp"

namespace fl::v4l2 {
namespace {

std::string text(Size size) {
  return fmt::format("{}x{}", size.width, size.height);
}

/// Each is one size, or a range of them.
std::vector<std::string> offered_sizes(const Device& device, uint32_t fourcc) {
  std::vector<std::string> sizes;
  v4l2_frmsizeenum entry{};
  entry.pixel_format = fourcc;
  for (; device.attempt(VIDIOC_ENUM_FRAMESIZES, &entry) == 0; ++entry.index) {
    const v4l2_frmsize_stepwise& range = entry.stepwise;
    sizes.push_back(entry.type == V4L2_FRMSIZE_TYPE_DISCRETE
                        ? fmt::format("{}x{}", entry.discrete.width, entry.discrete.height)
                        : fmt::format("{}x{} to {}x{}", range.min_width, range.min_height,
                                      range.max_width, range.max_height));
  }
  return sizes;
}

std::vector<FormatOffer> offered_formats(const Queue& queue) {
  std::vector<FormatOffer> offers;
  for (const uint32_t fourcc : queue.fourccs()) {
    offers.push_back({name_of_fourcc(fourcc), fourcc, format_of(fourcc)});
  }
  return offers;
}

/// A webcam may give NV12 at some sizes, and only 4:2:2 at others. The camera's own NV12 is better.
uint32_t fourcc_for_nv12(const Device& device, std::span<const FormatOffer> offers,
                         const FormatOffer& chosen, Size size) {
  const auto penalty = [&](const FormatOffer& offer) {
    const bool listed = offer.format == chosen.format &&
                        std::ranges::count(offered_sizes(device, offer.code), text(size)) > 0;
    return std::tuple(offer.format != chosen.format, !listed, needs_conversion(offer.code),
                      offer.code != chosen.code);
  };
  return std::ranges::min_element(offers, {}, penalty)->code;
}

void require_as_asked(const Device& device, const Format& wanted, const Format& given,
                      const SourceOptions& options) {
  const std::string name = name_of_fourcc(wanted.fourcc);
  if (given.fourcc != wanted.fourcc) {
    fail(Fault::argument, "{} lists {}, but gives {} in its place at {}", device.path(), name,
         name_of_fourcc(given.fourcc), text(wanted.size));
  }
  if (given.size != wanted.size) {
    if (!options.size) {
      inform("{} gives {} at {}, not {}", device.path(), name, text(given.size), text(wanted.size));
    } else {
      const std::vector<std::string> sizes = offered_sizes(device, given.fourcc);
      fail(Fault::argument, "{} does not give {} at {}; the nearest is {}{}", device.path(), name,
           text(wanted.size), text(given.size),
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

FrameRate set_rate(const Device& device, const Queue& queue, std::optional<FrameRate> wanted,
                   std::optional<v4l2_fract> otherwise) {
  const std::optional<v4l2_fract> real =
      interval(device, queue,
               wanted ? v4l2_fract{static_cast<uint32_t>(wanted->denominator),
                                   static_cast<uint32_t>(wanted->numerator)}
                      : otherwise);
  std::optional<double> fps;
  if (real) fps = static_cast<double>(real->denominator) / real->numerator;
  return settle_rate(device.path(), wanted, fps);
}

}  // namespace

Setup configure(const Device& device, Queue& queue, const SourceOptions& options) {
  const Format before = queue.format();
  const std::optional<v4l2_fract> interval_before = interval(device, queue);
  const std::vector<FormatOffer> offers = offered_formats(queue);
  const FormatOffer chosen = choose_format(device.path(), offers, before.fourcc, options);

  Format wanted{.fourcc = chosen.code, .size = options.size.value_or(before.size)};
  if (options.format == &find_format("nv12")) {
    wanted.fourcc = fourcc_for_nv12(device, offers, chosen, wanted.size);
  }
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
  const size_t row_bytes = needs_conversion(wanted.fourcc)
                               ? size_t{2} * wanted.size.width
                               : spec_of(wanted, *chosen.format).extent(0).row_bytes;
  prepare_jetson_input(device, row_bytes, options.stride);
  const Format given = queue.set_format(wanted);
  require_as_asked(device, wanted, given, options);
  const ImageSpec spec = spec_of(given, *chosen.format);
  validate(spec);

  // Setting a format, even the same one, returns a USB camera to its default rate.
  const FrameRate rate =
      set_rate(device, queue, options.rate, unchanged ? interval_before : std::nullopt);
  if (options.exposure_us) set_exposure(device, *options.exposure_us);
  if (options.gain) set_gain(device, *options.gain);
  return {{spec, Place::host_for(choose_gpu(options.device)), rate}, given};
}

}  // namespace fl::v4l2
