#include "develop/stages.hpp"

namespace fl {

RoiMap::RoiMap(const DevelopJob& job)
    : first(job.look.crop.origin),
      step{job.look.flip_x ? -1 : 1, job.look.flip_y ? -1 : 1},
      source(job.source.spec.size) {
  const Size crop = area_of(job.source.spec, job.look).size;
  if (job.look.flip_x) first.x += crop.width - 1;
  if (job.look.flip_y) first.y += crop.height - 1;
  const CfaPattern whole = job.source.spec.format->cfa;
  cfa = {whole.red_x ^ (first.x & 1), whole.red_y ^ (first.y & 1)};
}

ColourStages::ColourStages(const DevelopJob& job)
    : ccm{},
      whitens(false),
      to_saturation{},
      has_oetf(job.look.gamma != Gamma::none),
      oetf(job.look.gamma == Gamma::srgb ? srgb_curve : bt709_curve) {
  constexpr float nearly_one = 0.9995F;
  const Rgb gains = job.stated_levels().gains;
  for (int c = 0; c < 3; ++c) {
    std::copy_n(job.look.colour_matrix.begin() + 3 * c, 3, ccm[c].begin());
    to_saturation[c] = 1 / std::min(gains[c], 1.0F);
    whitens = whitens || gains[c] < 1 || ccm[c][0] + ccm[c][1] + ccm[c][2] < nearly_one;
  }
}

OutputCsc::OutputCsc(const DevelopJob& job) : largest(full_scale(*job.target.spec.format)) {
  const PixelFormat& format = *job.target.spec.format;
  if (format.family == Family::rgb) {
    const bool floating = format.sample_kind == SampleKind::floating;
    for (int c = 0; c < 3; ++c) {
      weights[c][c] = floating ? job.look.scale[c] : largest;
      offset[c] = floating ? -job.look.mean[c] * job.look.scale[c] : 0;
    }
    return;
  }
  Colour colour = job.target.spec.colour;
  if (format.family == Family::mono) colour.range = Range::full;
  const ColourTransform to_ycbcr = rgb_to_ycbcr(colour, format.samples.bits);
  for (int c = 0; c < 3; ++c) {
    for (int k = 0; k < 3; ++k)
      weights[c][k] = static_cast<float>(to_ycbcr[c].weights[k] * largest);
    offset[c] = static_cast<float>(to_ycbcr[c].offset);
  }
}

}  // namespace fl
