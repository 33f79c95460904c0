#pragma once

#include "codec/common/rate.hpp"
#include "codec/h264/namespace.hpp"

/// A formula for a macroblock's bits from its SATD, for when there is no trial.
namespace fl::h264 {

/// A macroblock's *activity* is the QP whose quantiser step is about the size of its residual, plus
/// this offset, which keeps it above 0.
inline constexpr int activity_offset = 12;
inline constexpr int activities = 80;

FL_CODE int activity_of(int mb_satd) {
  const int octave = log2_of(mb_satd + 64);
  return clamp(6 * (octave - 9) + ((mb_satd + 64) * 6 >> octave) + activity_offset, 0,
               activities - 1);
}

/// In eighths of a bit, for each sixth of an octave.
struct BitsBySize {
  static constexpr int sizes = 72;
  uint16_t at[sizes];

  constexpr BitsBySize() : at{} {
    // The bits of a macroblock whose residual is 1/32, 1/16, and so on, of a quantiser step.
    constexpr int by_octave[] = {1, 2, 5, 25, 135, 400, 750, 1120, 1500, 1880, 2260, 2640, 3000};
    for (int i = 0; i < sizes; ++i)
      at[i] = (by_octave[i / 6] * (6 - i % 6) + by_octave[i / 6 + 1] * (i % 6)) * one_bit / 6;
  }
};

FL_TABLE BitsBySize bits_by_size;

FL_CODE int modelled_bits(int activity, int rc_qp) {
  return bits_by_size.at[clamp(activity - activity_offset - rc_qp + 30, 0, BitsBySize::sizes - 1)];
}

}  // namespace fl::h264
