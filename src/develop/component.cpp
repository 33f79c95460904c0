#include "develop/component.hpp"

namespace fl {
namespace {

SampleType type_of(const PixelFormat& format) {
  if (format.sample_kind == SampleKind::floating) {
    return format.samples.bits == 16 ? SampleType::f16 : SampleType::f32;
  }
  if (format.samples.packing == Packing::big_endian) return SampleType::u16_big_endian;
  return format.samples.bits == 8 ? SampleType::u8 : SampleType::u16;
}

}  // namespace

std::array<Component, 3> components_of(const Image& image) {
  const PixelFormat& format = *image.spec.format;
  const auto component = [&](int plane, int place, int step) {
    const Plane whole = image.planes[plane];
    return Component{{whole.data + place * format.sample_bytes(), whole.pitch},
                     step,
                     type_of(format),
                     format.samples.shift};
  };
  if (format.family == Family::yuv422) {
    const int cb = format.chroma_first ? 0 : 1;
    return {component(0, 1 - cb, 2), component(0, cb, 4), component(0, cb + 2, 4)};
  }
  if (format.planes == 3) return {component(0, 0, 1), component(1, 0, 1), component(2, 0, 1)};
  if (format.planes == 2) return {component(0, 0, 1), component(1, 0, 2), component(1, 1, 2)};
  if (format.channels == 1) return {component(0, 0, 1), component(0, 0, 1), component(0, 0, 1)};
  const int red = format.blue_first ? 2 : 0;
  return {component(0, red, format.channels), component(0, 1, format.channels),
          component(0, 2 - red, format.channels)};
}

}  // namespace fl
