#pragma once

#include <algorithm>
#include <cstdint>

#include "codec/codec.hpp"

namespace fl::h264 {

/// Parameters::slice_bits for IDR pictures, whose slices also shorten the chains of intra
/// macroblocks.
inline constexpr int idr_slice_bits = 60'000;

/// How a macroblock's mvs are chosen once its mvp is known.
enum class MvDecisionBy : uint8_t {
  sad,
  satd,
  satd_with_partitions,  ///< It may be split into 16x8, 8x16 or 8x8.
};

/// The coding tools and their tuning. Each can be changed alone, and every combination gives a
/// conformant stream. The encoder refuses a number outside its range.
struct Parameters {
  static constexpr int max_qpel_refinements = 2;
  static constexpr int max_intra_margin = 64;
  static constexpr int max_early_skip = 32;
  static constexpr int max_good_match = 1000;
  static constexpr int max_sweeps = 4;
  static constexpr int max_settling_candidates = 7;
  static constexpr int max_free_intra_depth = 4096;

  MvDecisionBy mv_decision;
  /// Of SmoothMvs, which brings each mv closer to its neighbours' before any macroblock is coded.
  uint8_t smoothing_sweeps;
  /// Inter macroblocks try the 4x4 transform beside the 8x8.
  bool transform_4x4;
  /// Intra_8x8 is tried in P pictures too. It takes three times as long as Intra_16x16.
  bool intra8x8_in_p;
  /// At most so many quarter-sample steps refine an mv once its mvp is known; from 0.
  int qpel_refinements;
  /// In sixteenths: intra coding is tried where its estimate is within this factor of inter's.
  int intra_margin;
  /// A chain of intra macroblocks in a P picture grows this long for any gain: see ChooseIntra.
  int free_intra_depth;
  /// In sixteenths of a quantiser step: a macroblock is skipped without a trial if no frequency of
  /// its residual reaches this. With 0 none is.
  int early_skip;
  /// The same limit, for keeping the mv of the picture before without a search.
  int keep_mv;
  /// In the same unit: an mv with a lower SAD is hardly refined. With 0 all are.
  int good_match;
  /// Of SettleMvs, from 0, and how many mvs each macroblock may try in one, from 1.
  int settling_sweeps;
  int settling_candidates;
  /// The size of a slice of a P picture that is written quickly enough: see Slicer.
  int slice_bits;
};

inline constexpr Parameters balanced_preset{
    .mv_decision = MvDecisionBy::satd_with_partitions,
    .smoothing_sweeps = 1,
    .transform_4x4 = true,
    .intra8x8_in_p = true,
    .qpel_refinements = 2,
    .intra_margin = 23,
    .free_intra_depth = 18,
    .early_skip = 10,
    .keep_mv = 7,
    .good_match = 0,
    .settling_sweeps = 2,
    .settling_candidates = 7,
    .slice_bits = 120'000,
};

inline constexpr Parameters fast_preset{
    .mv_decision = MvDecisionBy::sad,
    .smoothing_sweeps = 0,
    .transform_4x4 = false,
    .intra8x8_in_p = false,
    .qpel_refinements = 1,
    .intra_margin = 13,
    .free_intra_depth = 0,
    .early_skip = 18,
    .keep_mv = 27,
    .good_match = 132,
    .settling_sweeps = 1,
    .settling_candidates = 1,
    .slice_bits = 70'000,
};

/// For a picture that is starved of bits. Nearly all of it is skipped, which leaves time for this.
constexpr Parameters when_starved(Parameters parameters) {
  parameters.keep_mv = parameters.early_skip * 3 / 4;
  parameters.good_match = 0;
  parameters.smoothing_sweeps = 3;
  parameters.settling_sweeps = Parameters::max_sweeps;
  parameters.settling_candidates = Parameters::max_settling_candidates;
  parameters.slice_bits = std::max(parameters.slice_bits, 400'000);
  return parameters;
}

constexpr Parameters parameters_of(Preset preset) {
  return preset == Preset::fast ? fast_preset : balanced_preset;
}

}  // namespace fl::h264
