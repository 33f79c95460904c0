#pragma once

#include <span>

#include "capture/camera.hpp"

/// How a user's settings meet what a camera can do, whatever its interface. `camera` is its name in
/// messages.
namespace fl {

/// A pixel format that a camera lists.
struct FormatOffer {
  std::string name;           ///< As the camera gives it.
  uint32_t code;              ///< As the camera gives it.
  const PixelFormat* format;  ///< Null if we have none for it.
};

/// Null for a name that find_format() refuses.
const PixelFormat* format_named(std::string_view name);

/// The offer of the format asked for; with none asked for, the current one if we know it, or else
/// the best. Its format has the user's shift.
FormatOffer choose_format(const std::string& camera, std::span<const FormatOffer> offers,
                          uint32_t current, const SourceOptions& options);

/// The rate to report, given the one that the camera confirmed, if any. Warns of a difference.
FrameRate settle_rate(const std::string& camera, std::optional<FrameRate> wanted,
                      std::optional<double> fps);

/// A numeric setting, such as the gain.
struct NumericControl {
  std::string name;
  std::string unit;  ///< With its leading space.
  double least;
  double most;
  std::function<double(double)> set;  ///< Returns the value that the camera then reports.
};

/// Sets the value. Throws if it is out of range, and warns if the camera reports another.
void set_checked(const std::string& camera, const NumericControl& setting, double value);

/// Makes each reconnection ask for the first connection's format and size, and for its rate if one
/// was set, since a camera forgets them when it loses power.
Connect restoring_mode(SourceOptions options,
                       std::function<std::unique_ptr<Camera>(const SourceOptions&)> connect);

}  // namespace fl
