#pragma once

#include <algorithm>

#include "codec/h264/costs.hpp"

namespace fl::h264 {

/// What RDOQ leaves of a block.
struct KeptLevels {
  int bits;
  int end;  ///< In the scan. The levels from here on are still to be set to 0.
};

/// Rate-distortion optimised quantisation (RDOQ) of one NxN block. It drops the coefficients that
/// are not worth their bits: isolated levels of 1, and the block's tail from wherever that gains
/// most.
///
/// `significant` has a bit for each level that is not 0. For those, `gains` holds the squared error
/// that coding the level removes, in 1/64 of a squared quantiser step.
template <int N, class Mask>
FL_CODE KeptLevels rdoq(Mask significant, const Costs& costs, const int16_t* gains,
                        int16_t* levels) {
  const int zero_bits = N == 8 ? 5 : 4;  // For each 0 before the last coefficient.
  KeptLevels all{one_bit, 0};
  KeptLevels best{0, 0};
  int gain = 0;
  int best_rd_gain = 0;
  // The loop has no branch, as the blocks of a macroblock go through it together.
  for (int at = lowest_bit(significant); significant != 0;) {
    const int abs_level = absolute(levels[at]);
    const int own_gain = 16 * gains[at];
    significant &= significant - 1;
    const int following = lowest_bit(significant);
    const int next = significant != 0 ? following : at + 1;
    const int bits_alone = 2 * one_bit + log2_of(next - all.end + 1) * (one_bit / 2);
    const bool kept = (abs_level > 1) | (own_gain >= costs.rdoq_lambda * bits_alone);
    if (!kept) levels[at] = 0;
    all.bits += kept * (coeff_bits(abs_level) + zero_bits * (at - all.end));
    all.end = kept ? at + 1 : all.end;
    gain += kept * own_gain;
    const int rd_gain = gain - costs.rdoq_lambda * all.bits;
    best = rd_gain > best_rd_gain ? all : best;
    best_rd_gain = std::max(best_rd_gain, rd_gain);
    at = next;
  }
  return best;
}

}  // namespace fl::h264
