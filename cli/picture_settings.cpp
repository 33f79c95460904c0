#include "picture_settings.hpp"

namespace cli {

framelane::DevelopOptions PictureSettings::over(framelane::DevelopOptions tags,
                                                const fl_format_info& format) const {
  const framelane::DevelopOptions untagged;
  framelane::DevelopOptions options = tags;
  if (automatic) {
    if (!black && tags.black == untagged.black) options.automatic |= FL_AUTO_BLACK;
    if (!white) options.automatic |= FL_AUTO_WHITE;
    if (!white_balance && tags.wb == untagged.wb) options.automatic |= FL_AUTO_WB;
    const bool is_rgb = format.channels > 1 || format.planes > 1;
    const bool has_gamma = format.subsampled || format.sample_kind == FL_SAMPLE_FLOAT ||
                           (is_rgb && format.sample_bits == 8);
    if (!has_gamma) options.gamma = framelane::Gamma::srgb;
  }
  if (white_balance) {
    options.wb = white_balance->gains;
    if (white_balance->automatic) options.automatic |= FL_AUTO_WB;
  }
  options.black = black.value_or(options.black);
  options.white = white.value_or(options.white);
  options.demosaic = demosaic;
  options.ccm = ccm.value_or(options.ccm);
  options.gamma = gamma.value_or(options.gamma);
  options.crop = crop.value_or(options.crop);
  options.flip = flip.value_or(options.flip);
  options.fixed = (black ? FL_FIXED_BLACK : 0) | (white ? FL_FIXED_WHITE : 0) |
                  (white_balance ? FL_FIXED_WB : 0) | (ccm ? FL_FIXED_CCM : 0);
  return options;
}

}  // namespace cli
