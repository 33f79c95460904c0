#pragma once

#include "codec/ffv1/prediction.hpp"
#include "codec/ffv1/range_coder.hpp"

namespace fl::ffv1 {

/// The most that the format allows.
inline constexpr int table_set_count = 8;

/// A Quantization Table Set with its initial states, for samples of one degree of noise.
struct TableSet {
  int threshold;  ///< See context_of().
  int activity;   ///< The mean of activity_of() that it is made for, times `activity_unit`.
  std::array<States, context_count> initial_states;
};

inline constexpr int activity_unit = 256;

/// The probabilities with which every slice starts, and how they adapt. A slice of a few thousand
/// samples has little time to learn, so it chooses the set that suits it.
struct Model {
  Transitions transitions;
  std::array<TableSet, table_set_count> sets;  ///< From the quietest to the noisiest.
};

/// For a sensor of this many bits. The states are counted on made-up noise and texture.
Model model_for(int bits);

/// Whatever the samples, a state's bins take at most this many sixteenths of a bit each, and
/// `most_bits_to_adapt` once. The tests prove that of `Model::transitions`.
inline constexpr int most_sixteenths_a_bin = 17;
inline constexpr int most_bits_to_adapt = 48;

}  // namespace fl::ffv1
