#include "capture/v4l2/modes.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "capture/v4l2/pixels.hpp"

namespace fl::v4l2 {
namespace {

/// A single size is a range of one.
std::vector<v4l2_frmsize_stepwise> size_ranges(const Device& device, uint32_t fourcc) {
  std::vector<v4l2_frmsize_stepwise> ranges;
  v4l2_frmsizeenum entry{};
  entry.pixel_format = fourcc;
  for (; device.attempt(VIDIOC_ENUM_FRAMESIZES, &entry) == 0; ++entry.index) {
    const auto [width, height] = entry.discrete;
    ranges.push_back(entry.type == V4L2_FRMSIZE_TYPE_DISCRETE
                         ? v4l2_frmsize_stepwise{width, width, 1, height, height, 1}
                         : entry.stepwise);
  }
  return ranges;
}

bool lists_size(const Device& device, uint32_t fourcc, Size size) {
  const auto within = [](int64_t side, int64_t least, int64_t most) {
    return side >= least && side <= most;
  };
  return std::ranges::any_of(size_ranges(device, fourcc), [&](const v4l2_frmsize_stepwise& range) {
    return within(size.width, range.min_width, range.max_width) &&
           within(size.height, range.min_height, range.max_height);
  });
}

/// How far the nearest listed rate is from `fps`. It is 0 if the driver lists none.
double rate_shortfall(const Device& device, uint32_t fourcc, Size size, double fps) {
  const auto rate = [](v4l2_fract interval) {
    return static_cast<double>(interval.denominator) / std::max(interval.numerator, 1U);
  };
  v4l2_frmivalenum entry{};
  entry.pixel_format = fourcc;
  entry.width = size.width;
  entry.height = size.height;
  double least = 0;
  for (; device.attempt(VIDIOC_ENUM_FRAMEINTERVALS, &entry) == 0; ++entry.index) {
    const double nearest =
        entry.type == V4L2_FRMIVAL_TYPE_DISCRETE
            ? rate(entry.discrete)
            : std::min(std::max(fps, rate(entry.stepwise.max)), rate(entry.stepwise.min));
    const double distance = nearly(nearest, fps) ? 0 : std::abs(nearest - fps);
    least = entry.index == 0 ? distance : std::min(least, distance);
  }
  return least;
}

std::vector<FormatOffer> offered_formats(const Queue& queue) {
  std::vector<FormatOffer> offers;
  for (const uint32_t fourcc : queue.fourccs()) {
    offers.push_back({name_of_fourcc(fourcc), fourcc, format_of(fourcc)});
  }
  return offers;
}

/// The offers of the fourcc that the options name. Some drivers call MJPEG "JPEG".
std::vector<FormatOffer> named_offers(const Device& device, std::vector<FormatOffer> offers,
                                      const std::string& fourcc) {
  std::vector<std::string> names(offers.size());
  std::ranges::transform(offers, names.begin(), &FormatOffer::name);
  std::erase_if(offers, [&](const FormatOffer& offer) {
    return offer.name != fourcc && !(fourcc == "MJPG" && is_jpeg(offer.code));
  });
  if (offers.empty()) {
    fail(Fault::argument, "{} does not give {}; it offers {}", device.path(), fourcc,
         printable(list_alternatives(names)));
  }
  if (is_jpeg(offers.front().code) && !offers.front().format) {
    fail(Fault::unavailable, "this build of framelane has no FFmpeg, which MJPEG needs");
  }
  return offers;
}

}  // namespace

std::string size_text(Size size) {
  return fmt::format("{}x{}", size.width, size.height);
}

std::vector<std::string> offered_sizes(const Device& device, uint32_t fourcc) {
  std::vector<std::string> sizes;
  for (const v4l2_frmsize_stepwise& range : size_ranges(device, fourcc)) {
    const std::string least = fmt::format("{}x{}", range.min_width, range.min_height);
    const std::string most = fmt::format("{}x{}", range.max_width, range.max_height);
    sizes.push_back(least == most ? least : fmt::format("{} to {}", least, most));
  }
  return sizes;
}

std::vector<Size> largest_sizes(const Device& device, uint32_t fourcc) {
  std::vector<Size> sizes;
  for (const v4l2_frmsize_stepwise& range : size_ranges(device, fourcc)) {
    sizes.push_back({static_cast<int>(range.max_width), static_cast<int>(range.max_height)});
  }
  return sizes;
}

FormatOffer choose_fourcc(const Device& device, const Queue& queue, const SourceOptions& options,
                          Size size, std::optional<double> fps) {
  const uint32_t current = queue.format().fourcc;
  std::vector<FormatOffer> offers = offered_formats(queue);
  if (!options.fourcc.empty()) offers = named_offers(device, offers, options.fourcc);
  SourceOptions asked = options;
  if (!options.fourcc.empty() && !asked.format) asked.format = offers.front().format;
  const FormatOffer first = choose_format(device.path(), offers, current, asked);

  std::erase_if(offers, [&](const FormatOffer& offer) {
    if (!offer.format) return true;
    const bool may_stand_in =
        is_jpeg(offer.code) || (offer.format->ycbcr() && first.format->ycbcr());
    return offer.format != format_of(first.code) && (asked.format || !may_stand_in);
  });
  // With nothing asked for, the camera's own choice stands. Else JPEG is the last resort.
  const auto penalty = [&](const FormatOffer& offer) {
    const bool changed = offer.code != first.code;
    return std::tuple(!lists_size(device, offer.code, size),
                      fps ? rate_shortfall(device, offer.code, size, *fps) : 0,
                      !asked.format && offer.code != current, is_jpeg(offer.code), changed);
  };
  FormatOffer best = *std::ranges::min_element(offers, {}, penalty);
  if (is_jpeg(best.code) && !is_jpeg(first.code)) {
    inform("{} is switched to MJPEG, which alone offers that size and rate", device.path());
  }
  if (best.format == format_of(first.code)) best.format = first.format;  // With the user's shift.
  return best;
}

}  // namespace fl::v4l2
