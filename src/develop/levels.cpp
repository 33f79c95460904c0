#include "develop/levels.hpp"

#include <algorithm>

namespace fl {

Levels stated_levels(const PixelFormat& source, const Look& look) {
  const bool has_gains = !look.automatic.gains && source.family != Family::mono;
  return {look.black, look.white > 0 ? look.white : full_scale(source),
          has_gains ? look.gains : Rgb{1, 1, 1}};
}

Levels as_options(const Levels& measured, const PixelFormat& source) {
  const float highest = source.sample_kind == SampleKind::floating ? max_level : full_scale(source);
  // Twice the least range is still enough after rounding.
  const float lowest = std::max(measured.black, 0.0F) + 2 * min_level_range(source);
  Levels levels = measured;
  levels.white = std::min(std::max(measured.white, lowest), highest);
  // Gains do nothing to mono, but AE has no need there to go above the largest sample.
  if (source.family == Family::mono) return levels;
  const float scale = (levels.white - levels.black) / (measured.white - measured.black);
  for (float& gain : levels.gains) gain = std::clamp(gain * scale, 1 / max_wb_gain, max_wb_gain);
  return levels;
}

}  // namespace fl
