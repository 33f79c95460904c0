#pragma once

#include <optional>
#include <vector>

#include "format/image.hpp"
#include "v4l2/device.hpp"

namespace fl::v4l2 {

/// A Jetson's video input (VI). NVIDIA's driver has controls for what V4L2 does with formats and
/// stream parameters. The device must outlive this.
class Tegra {
 public:
  /// Nothing for any other device.
  static std::optional<Tegra> of(const Device& device);

  /// Before the format is set. It chooses the sensor's mode, which overrules the format's size.
  /// A `pitch` of 0 is the least that suits `row_bytes`.
  void prepare(uint32_t fourcc, Size size, std::optional<double> fps, size_t row_bytes,
               size_t pitch);

  /// After that. It makes the exposure, gain and rate that the controls show reach the sensor.
  void apply_controls() const;

  /// The sensor's mode and its size, unless the driver has no such choice.
  std::optional<int> mode() const;
  std::optional<Size> size_of_mode(uint32_t fourcc) const;

  std::optional<double> fps() const;
  /// The driver takes the nearest that the mode allows.
  void set_fps(double fps) const;

  /// How far above the lowest bit of their words the samples of `format` lie.
  static int shift_of(const PixelFormat& format);

 private:
  struct Rates {
    double steps_a_hertz;
    double most;
  };

  explicit Tegra(const Device& device);

  std::optional<Rates> rates_of(int mode) const;

  const Device* device_;
  std::vector<Rates> rates_;  ///< By mode.
  bool mode_changed_ = false;
};

}  // namespace fl::v4l2
