#include "develop/settings.hpp"

#include <utility>

namespace fl {
namespace {

constexpr Look untouched;

/// YCbCr, floats and RGB of bytes are taken to have their gamma already.
bool is_linear(const PixelFormat& format) {
  return !format.ycbcr() && format.sample_kind != SampleKind::floating &&
         !(format.family == Family::rgb && format.samples.bits == 8);
}

}  // namespace

DevelopOptions with_tags(DevelopOptions options, const Look& tags) {
  const auto fill = [&]<class Value>(Value Look::*setting, bool fixed) {
    if (!fixed && options.look.*setting == untouched.*setting)
      options.look.*setting = tags.*setting;
  };
  const Fixed fixed = options.fixed;
  fill(&Look::black, fixed.black);
  fill(&Look::white, fixed.white);
  options.tagged_white = tags.white;
  fill(&Look::gains, fixed.gains);
  fill(&Look::colour_matrix, fixed.colour_matrix);
  fill(&Look::gamma, fixed.gamma);
  return options;
}

DevelopOptions resolve_auto(DevelopOptions options, const PixelFormat& format) {
  if (!std::exchange(options.auto_rest, false)) return options;
  const Fixed fixed = options.fixed;
  Look& look = options.look;
  look.automatic.black |= !fixed.black && look.black == untouched.black;
  // A tag's white level is where the sensor clips, and says nothing of the exposure.
  look.automatic.white |=
      !fixed.white && (look.white == untouched.white || look.white == options.tagged_white);
  look.automatic.gains |= !fixed.gains && look.gains == untouched.gains;
  if (!fixed.gamma && look.gamma == Gamma::none && is_linear(format)) look.gamma = Gamma::srgb;
  return options;
}

std::optional<DevelopOptions> frozen(DevelopOptions options,
                                     const std::optional<Levels>& measured) {
  Look& look = options.look;
  if (!look.automatic.any()) return options;
  if (!measured) return std::nullopt;
  look.automatic = {};
  look.black = measured->black;
  look.white = measured->white;
  look.gains = measured->gains;
  options.fixed.black = options.fixed.white = options.fixed.gains = true;
  return options;
}

}  // namespace fl
