#include "picture_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <framelane/calibration.hpp>

namespace cli {
framelane::Calibration CalibrationFiles::open(Opener opener, const std::string& path) {
  if (path.empty() || path == "none") return nullptr;
  framelane::Calibration& calibration = opened_[{opener, path}];
  if (!calibration) calibration = opener(path);
  return calibration;
}

framelane::DevelopOptions PictureSettings::options() const {
  // It is never destroyed, as CUDA may have shut down by then.
  static auto& files = *new CalibrationFiles();
  return options(files);
}

framelane::DevelopOptions PictureSettings::options(CalibrationFiles& files) const {
  framelane::DevelopOptions options;
  const auto take = [&](const auto& given, auto& setting, int flag) {
    if (!given) return;
    setting = *given;
    options.fixed |= flag;
  };
  if (black) {
    options.black = std::ranges::min(*black);
    std::ranges::transform(*black, options.black_offsets.begin(),
                           [&](float level) { return level - options.black; });
    options.fixed |= FL_FIXED_BLACK;
  }
  take(white, options.white, FL_FIXED_WHITE);
  take(ccm, options.ccm, FL_FIXED_CCM);
  take(gamma, options.gamma, FL_FIXED_GAMMA);
  take(demosaic, options.demosaic, FL_FIXED_DEMOSAIC);
  take(crop, options.crop, FL_FIXED_CROP);
  take(flip, options.flip, FL_FIXED_FLIP);
  take(denoise, options.denoise, FL_FIXED_DENOISE);
  take(rotate, options.rotate, FL_FIXED_ROTATE);
  take(resize, options.resize, FL_FIXED_RESIZE);
  options.fit = fit;
  options.pad = pad;
  options.dark = files.open(framelane::open_mean_frame, dark);
  options.flat = files.open(framelane::open_mean_frame, flat);
  options.undistort = files.open(framelane::open_lens, undistort);
  options.find_defects = defects == "auto";
  if (!options.find_defects) options.defects = files.open(framelane::open_defect_list, defects);
  if (!defects.empty()) options.fixed |= FL_FIXED_DEFECTS;
  if (white_balance) {
    options.wb = white_balance->gains;
    options.fixed |= FL_FIXED_WB;
    if (white_balance->automatic) options.automatic |= FL_AUTO_WB;
  }
  if (automatic) options.automatic |= FL_AUTO_REST;
  return options;
}

std::string flags_for(const framelane::DevelopOptions& measured) {
  constexpr std::array gammas{"none", "srgb", "bt709"};
  std::vector<float> blacks;
  blacks.reserve(4);
  for (const float offset : measured.black_offsets) blacks.push_back(measured.black + offset);
  if (std::ranges::min(blacks) == std::ranges::max(blacks)) blacks.resize(1);
  return fmt::format("--black {:g} --white {:g} --wb {:g} --gamma {}", fmt::join(blacks, ","),
                     measured.white, fmt::join(measured.wb, ","),
                     gammas.at(static_cast<size_t>(measured.gamma)));
}

}  // namespace cli
