// 8-bit samples in fixed point, with no stage but the demosaic.

#include <algorithm>

#include "develop/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "develop/cpu/plain/rows.cpp"
#include <hwy/foreach_target.h>

#include "develop/cpu/plain/bayer_reader-inl.hpp"
#include "develop/cpu/plain/rgb_yuv_readers-inl.hpp"
#include "develop/cpu/plain/writers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE {

template <class Reader, class Writer>
void run_strips(const DevelopJob& job, int top, int bottom) {
  Reader reader(job.source);
  Writer writer(job.target);
  Strip strip;
  const int width = job.target.spec.size.width;
  for (int y = top; y < bottom; y += 2) {
    for (int x = 0; x < width; x += Strip::pixels) {
      const Span span{x, y, std::min(Strip::pixels, width - x), std::min(2, bottom - y)};
      reader.read(span, strip);
      writer.write(span, strip);
    }
  }
}

template <class Reader>
void read_with(const DevelopJob& job, int top, int bottom) {
  if (job.target.spec.format->family == Family::yuv420) {
    run_strips<Reader, YuvWriter>(job, top, bottom);
  } else {
    run_strips<Reader, RgbWriter>(job, top, bottom);
  }
}

void develop_rows(const DevelopJob& job, int top, int bottom) {
  switch (job.source.spec.format->family) {
    case Family::mono:
    case Family::rgb: return read_with<RgbReader>(job, top, bottom);
    case Family::yuv420: return read_with<YuvReader>(job, top, bottom);
    case Family::yuv422:
    case Family::array: return;  // No plain job has these.
    case Family::bayer:
      return job.demosaic == Demosaic::malvar
                 ? read_with<BayerReader<Demosaic::malvar>>(job, top, bottom)
                 : read_with<BayerReader<Demosaic::bilinear>>(job, top, bottom);
  }
}

}  // namespace fl::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const fl::cpu::Versions fl::cpu::plain_rows FL_VERSIONS_OF(develop_rows);
#endif
