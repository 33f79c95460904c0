#include "picture_settings.hpp"

#include <fmt/format.h>

namespace cli {

framelane::DevelopOptions PictureSettings::options() const {
  framelane::DevelopOptions options;
  const auto take = [&](const auto& given, auto& setting, int flag) {
    if (!given) return;
    setting = *given;
    options.fixed |= flag;
  };
  take(black, options.black, FL_FIXED_BLACK);
  take(white, options.white, FL_FIXED_WHITE);
  take(ccm, options.ccm, FL_FIXED_CCM);
  take(gamma, options.gamma, FL_FIXED_GAMMA);
  take(demosaic, options.demosaic, FL_FIXED_DEMOSAIC);
  take(crop, options.crop, FL_FIXED_CROP);
  take(flip, options.flip, FL_FIXED_FLIP);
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
  return fmt::format("--black {:g} --white {:g} --wb {:g} --gamma {}", measured.black,
                     measured.white, fmt::join(measured.wb, ","),
                     gammas.at(static_cast<size_t>(measured.gamma)));
}

}  // namespace cli
