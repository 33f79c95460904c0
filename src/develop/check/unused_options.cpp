#include "develop/check/unused_options.hpp"

#include "base/log.hpp"

namespace fl {

void UnusedOptions::examine(const PixelFormat& source, const PixelFormat& target,
                            const DevelopOptions& options, bool on_gpu) {
  const auto first_time = [](std::atomic<bool>& told) { return !told && !told.exchange(true); };
  constexpr DevelopOptions preset;
  const Look& look = options.look;

  const bool normalises = look.mean != preset.look.mean || look.scale != preset.look.scale;
  if (normalises && target.sample_kind != SampleKind::floating && first_time(told_normalisation_)) {
    warn("mean and scale have no effect on {}; they are for floats, such as rgb_planar_f32",
         target.name);
  }
  // A wholly automatic look is asked for without regard to the sensor.
  const bool has_gains = look.gains != preset.look.gains;
  const bool measures_only_gains =
      look.automatic == Automatic{.gains = true} && look.gamma == Gamma::none;
  if (source.family == Family::mono) {
    if ((has_gains || measures_only_gains) && first_time(told_white_balance_)) {
      warn("the white balance has no effect on {}, which is mono", source.name);
    }
  } else if (has_gains && look.automatic.gains && first_time(told_overridden_gains_)) {
    inform("the white balance is measured, so the gains that were given have no effect");
  }
  if (options.demosaic != preset.demosaic && source.family != Family::bayer &&
      first_time(told_demosaic_)) {
    warn("the demosaic has no effect on {}, which is not a mosaic", source.name);
  }
  if (options.threads != preset.threads && on_gpu && first_time(told_threads_)) {
    inform("the number of threads has no effect on developing, which runs on a GPU");
  }
}

void report_unused_colour(const ImageSpec& source, const ImageSpec& target) {
  const Family from = source.format->family;
  const Family to = target.format->family;
  if (from == Family::yuv420 || to == Family::yuv420) return;
  constexpr Colour preset;
  const bool weighs_luma = to == Family::mono && from != Family::mono;
  if (target.colour.matrix != preset.matrix && !weighs_luma) {
    warn("the matrix has no effect, as neither the input nor the output is YCbCr");
  }
  if (target.colour.range != preset.range) {
    warn("the range has no effect, as neither the input nor the output is YCbCr");
  }
}

}  // namespace fl
