#include "develop/sampler.hpp"

namespace fl {
namespace {

Family read_as(const PixelFormat& format) {
  return format.family == Family::mono && !format.raw() ? Family::rgb : format.family;
}

}  // namespace

Sampler::Sampler(const Image& image)
    : family(read_as(*image.spec.format)),
      size(image.spec.size),
      samples(image.spec.format->samples),
      cfa(image.spec.format->cfa),
      components(components_of(image)),
      horizontal(horizontal_shares(image.spec.colour.siting)),
      vertical(vertical_shares(image.spec.colour.siting)) {
  if (!image.spec.format->ycbcr()) return;
  const ColourTransform transform = ycbcr_to_rgb(image.spec.colour, samples.bits);
  for (int c = 0; c < 3; ++c) {
    std::copy_n(transform[c].weights.begin(), 3, to_rgb[c].begin());
    to_rgb[c][3] = static_cast<float>(transform[c].offset);
  }
}

}  // namespace fl
