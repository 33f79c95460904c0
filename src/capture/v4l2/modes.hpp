#pragma once

#include "capture/camera_settings.hpp"
#include "v4l2/queue.hpp"

/// The formats, sizes and rates that a camera lists, and the choice among them.
namespace fl::v4l2 {

std::string size_text(Size size);

/// Each is one size, or a range of them.
std::vector<std::string> offered_sizes(const Device& device, uint32_t fourcc);

/// The same, in the driver's order, with the largest of each range.
std::vector<Size> largest_sizes(const Device& device, uint32_t fourcc);

/// The format to ask for. A webcam offers its large sizes and high rates only as MJPEG, so unless
/// the options name a format, the size and the rate may decide. `fps` is the rate to reach, if any.
FormatOffer choose_fourcc(const Device& device, const Queue& queue, const SourceOptions& options,
                          Size size, std::optional<double> fps);

}  // namespace fl::v4l2
