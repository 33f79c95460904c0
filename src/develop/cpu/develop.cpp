#include "develop/cpu/develop.hpp"

#include <algorithm>
#include <cstring>

namespace fl::cpu {
namespace {

/// With the steps known, the compiler vectorises this by itself.
template <size_t FromStep, size_t ToStep>
void repack_chroma(const ChromaPlanes& from, const ChromaPlanes& to, int row, size_t cells) {
  const uint8_t* __restrict const cb = from.cb.row(row);
  const uint8_t* __restrict const cr = FromStep == 2 ? cb + 1 : from.cr.row(row);
  uint8_t* const cb_out = to.cb.row(row);
  uint8_t* const cr_out = ToStep == 2 ? cb_out + 1 : to.cr.row(row);
  for (size_t i = 0; i < cells; ++i) {
    const uint8_t blue = cb[i * FromStep];
    const uint8_t red = cr[i * FromStep];
    cb_out[i * ToStep] = blue;
    cr_out[i * ToStep] = red;
  }
}

void repack_rows(const DevelopJob& job, int top, int bottom) {
  const size_t width = job.target.spec.size.width;
  for (int y = top; y < bottom; ++y) {
    std::memcpy(job.target.planes[0].row(y), job.source.planes[0].row(y), width);
  }
  const ChromaPlanes from(job.source);
  const ChromaPlanes to(job.target);
  const auto repack = from.step == 1 ? (to.step == 1 ? repack_chroma<1, 1> : repack_chroma<1, 2>)
                                     : (to.step == 1 ? repack_chroma<2, 1> : repack_chroma<2, 2>);
  for (int row = top / 2; row < bottom / 2; ++row) repack(from, to, row, width / 2);
}

/// Waking a thread costs about as much as a small image, and memory bandwidth ends the gain at
/// about eight.
int default_threads(Size size) {
  constexpr int pixels_per_thread = 1 << 18;
  constexpr int most = 8;
  static const int cores = available_cores();
  return std::clamp(size.width * size.height / pixels_per_thread, 1, std::min(cores, most));
}

}  // namespace

void develop(const DevelopJob& job, ThreadPool& pool, int threads,
             const InstructionSet& instructions) {
  const Size size = job.target.spec.size;
  const auto do_rows =
      is_repack(job.source.spec, job.target.spec) ? repack_rows : instructions.develop_rows;
  const int row_pairs = (size.height + 1) / 2;
  const int bands = std::min(threads > 0 ? threads : default_threads(size), row_pairs);
  const auto top_of = [&](int band) { return std::min(row_pairs * band / bands * 2, size.height); };
  pool.run(bands, [&](int band) { do_rows(job, top_of(band), top_of(band + 1)); });
}

}  // namespace fl::cpu
