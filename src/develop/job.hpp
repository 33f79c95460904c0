#pragma once

#include "develop/options.hpp"

namespace fl {

/// A 5x5 filter with mirrored borders needs this much.
inline constexpr int smallest_mosaic = 4;

struct MeterState;

/// One conversion, as the reference, CPU and CUDA implementations all take it. Each reads the
/// source into RGB, clips that, and writes the target from it. Beyond its edges the source is
/// mirrored about the outermost pixel, which keeps a mosaic's pattern.
struct DevelopJob {
  Image source;
  Image target;
  Demosaic demosaic = Demosaic::malvar;
  Look look{};
  /// For an automatic look: what earlier frames showed, in memory where the work runs.
  MeterState* meter = nullptr;
  bool meter_is_new = true;  ///< Then its content is undefined.

  bool uses_best() const {
    return demosaic == Demosaic::best && source.spec.format->family == Family::bayer;
  }

  /// Whether it is for the 8-bit code, which is faster and has no stage but the demosaic.
  bool is_plain() const;
};

/// Throws unless each value is within its range.
void validate(const DevelopOptions& options);

/// The part of the source that the look keeps.
inline Rectangle area_of(const ImageSpec& source, const Look& look) {
  return look.crop == Rectangle{} ? Rectangle{{}, source.size} : look.crop;
}

/// The size that `source` has after the crop, in `format`. Throws if the crop is not within it.
Size developed_size(const ImageSpec& source, const PixelFormat& format, const Look& look);

/// Throws unless the first can be developed into the second.
void validate_develop(const ImageSpec& source, const ImageSpec& target, const Look& look = {});

/// Whether the job only moves YCbCr samples between layouts, and so leaves them exactly as they
/// are.
bool is_repack(const ImageSpec& source, const ImageSpec& target, const Look& look = {});

/// The largest sample value, which is white unless a look says otherwise.
inline float full_scale(const PixelFormat& format) {
  return format.sample_kind == SampleKind::floating ? 1 : format.samples.largest();
}

/// The Cb and Cr samples of an 8-bit 4:2:0 image, whether they share a plane or not.
struct ChromaPlanes {
  Plane cb;
  Plane cr;
  int step;  ///< From one sample to the next.

  explicit ChromaPlanes(const Image& image)
      : cb(image.planes[1]),
        cr(image.spec.format->planes == 2 ? Plane{cb.data + 1, cb.pitch} : image.planes[2]),
        step(image.spec.format->planes == 2 ? 2 : 1) {}
};

}  // namespace fl
