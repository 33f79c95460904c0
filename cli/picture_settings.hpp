#pragma once

#include <framelane/framelane.hpp>
#include <map>
#include <optional>
#include <string>

#include "values.hpp"

namespace cli {

/// All who name a file share one handle, and so one upload.
class CalibrationFiles {
 public:
  using Opener = framelane::Calibration (*)(const std::string&);

  framelane::Calibration open(Opener opener, const std::string& path);

 private:
  std::map<std::pair<Opener, std::string>, framelane::Calibration> opened_;
};

/// The picture options that were given, as flags or as the properties of GStreamer's element.
struct PictureSettings {
  bool automatic = false;
  std::optional<framelane::Demosaic> demosaic;
  std::optional<std::array<float, 4>> black;
  std::optional<float> white;
  std::optional<WhiteBalance> white_balance;
  std::optional<std::array<float, 9>> ccm;
  std::optional<framelane::Gamma> gamma;
  std::optional<framelane::Rectangle> crop;
  std::optional<framelane::Flip> flip;

  // Files, for which "none" takes back what would be inherited.
  std::string dark;
  std::string flat;
  std::string defects;  ///< Or "auto".
  std::string undistort;

  std::optional<float> denoise;
  std::optional<int> rotate;
  std::optional<framelane::Size> resize;
  framelane::Fit fit = framelane::Fit::stretch;
  float pad = 0;

  framelane::DevelopOptions options(CalibrationFiles& files) const;
  framelane::DevelopOptions options() const;  ///< With the files of the whole program.
  bool measures() const { return options().automatic != 0; }
};

/// The flags that fix the levels, white balance and gamma at their last measured values.
std::string flags_for(const framelane::DevelopOptions& measured);

}  // namespace cli
