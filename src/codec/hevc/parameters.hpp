#pragma once

#include <algorithm>

#include "codec/codec.hpp"

namespace fl::hevc {

/// The coding tools and their tuning. Each can be changed alone, and every combination gives a
/// conformant stream. The encoder refuses a number outside its range.
struct Parameters {
  static constexpr int max_sweeps = 4;
  static constexpr int max_free_intra_depth = 4096;
  static constexpr int max_intra_margin = 64;

  /// The search finds an mv for each cell too, and not only for each 16x16 and 32x32.
  bool search_cells;
  /// Of ChooseMotion, from 1.
  int sweeps;
  /// In sixteenths: intra coding is tried where its estimate is within this factor of inter's.
  int intra_margin;
  /// Intra CUs of 8x8 are tried in P pictures too.
  bool intra8x8_in_p;
  /// A chain of intra CUs in a P picture grows this long for any gain: see weigh_offer().
  int free_intra_depth;
  bool sao;
};

inline constexpr Parameters balanced_preset{
    .search_cells = true,
    .sweeps = 2,
    .intra_margin = 22,
    .intra8x8_in_p = true,
    .free_intra_depth = 12,
    .sao = true,
};

inline constexpr Parameters fast_preset{
    .search_cells = false,
    .sweeps = 1,
    .intra_margin = 14,
    .intra8x8_in_p = false,
    .free_intra_depth = 8,
    .sao = true,
};

/// For a picture that is starved of bits, most of which then go to mvs.
constexpr Parameters when_starved(Parameters parameters) {
  parameters.sweeps = Parameters::max_sweeps;
  return parameters;
}

constexpr Parameters parameters_of(Preset preset) {
  return preset == Preset::fast ? fast_preset : balanced_preset;
}

}  // namespace fl::hevc
