#pragma once

#include <cstdint>

#include "codec/codec.hpp"

namespace fl::h264 {

enum class EntropyCoding : uint8_t { cavlc, cabac };

/// How motion estimation (ME) searches around its seeds.
enum class MotionSearch : uint8_t {
  square,   ///< Eight mvs a step, compared by the SAD of every other row.
  diamond,  ///< Four mvs a step, compared by SAD at whole samples and by SATD below that.
};

/// The coding tools and their tuning. Each can be changed alone, and every combination gives a
/// conformant stream. The encoder refuses a number outside its range.
struct Parameters {
  static constexpr int max_qpel_refinements = 2;
  static constexpr int min_intra_grid_penalty = 2;
  static constexpr int max_intra_grid_penalty = 16;

  EntropyCoding entropy_coding;
  MotionSearch motion_search;
  /// An extra sweep brings each mv closer to its neighbours' before any macroblock is coded.
  bool mv_smoothing;
  /// P macroblocks may be split into 16x8, 8x16 or 8x8 partitions.
  bool inter_partitions;
  /// Intra_8x8 is tried even in a P picture of which more than a third is intra. It takes three
  /// times as long as Intra_16x16, so a cut in front of many cameras can make them all late.
  bool intra8x8_at_cuts;

  /// At most so many quarter-sample steps refine an mv once its mvp is known; from 0.
  int qpel_refinements;
  /// In halves: the factor on the cost of intra prediction in every fourth row and column of a P
  /// picture. A higher one shortens the chains of intra macroblocks that wait for each other.
  int intra_grid_penalty;

  constexpr bool cabac() const { return entropy_coding == EntropyCoding::cabac; }
};

inline constexpr Parameters balanced_preset{
    .entropy_coding = EntropyCoding::cabac,
    .motion_search = MotionSearch::diamond,
    .mv_smoothing = true,
    .inter_partitions = true,
    .intra8x8_at_cuts = true,
    .qpel_refinements = 2,
    .intra_grid_penalty = 3,
};

inline constexpr Parameters fast_preset{
    .entropy_coding = EntropyCoding::cavlc,
    .motion_search = MotionSearch::square,
    .mv_smoothing = false,
    .inter_partitions = false,
    .intra8x8_at_cuts = false,
    .qpel_refinements = 1,
    .intra_grid_penalty = 6,
};

constexpr Parameters parameters_of(Preset preset) {
  return preset == Preset::fast ? fast_preset : balanced_preset;
}

}  // namespace fl::h264
