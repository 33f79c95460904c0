#pragma once

#include "codec/common/rate.hpp"
#include "codec/h264/analysis/standing.hpp"
#include "codec/h264/macroblock.hpp"
#include "codec/h264/parameters.hpp"
#include "codec/h264/reconstruction/reference.hpp"
#include "codec/h264/slices.hpp"

/// The encoder's memory, in groups by how long it lasts. Each group is one block, which its take()
/// both measures and lays out.
namespace fl::h264 {

/// What is fixed for the whole stream.
struct Sequence {
  MbGrid grid;
  int max_slices;  ///< In a picture.
  Parameters parameters;
};

/// What the coding stage works in, or carries from one picture to the next. All pictures share it.
struct CodingBuffers {
  PictureView source;
  PictureView unfiltered;
  HpelPlanes hpel_planes;
  Mv* previous_mvs;
  Mv* global_mv;
  uint8_t* activity;
  uint8_t* noisy;
  uint16_t* estimated_bits;
  int* intra_satds;
  int* inter_satds;
  int* trial_bits;
  Standing* standings;
  Standing* intra_standings;
  IntraWish* intra_wishes;
  IntraOffer* intra_offers;
  uint16_t* intra_depths;
  IntraQueueCounters* intra_counters;
  int* intra_queue;
  uint8_t* reconstructed;  ///< For each macroblock, whether its final samples are in `unfiltered`.
  RateState* rate_state;

  static CodingBuffers take(Arena& arena, const Sequence& sequence) {
    const size_t mbs = sequence.grid.mb_count();
    return {.source = take_picture(arena, sequence.grid),
            .unfiltered = take_picture(arena, sequence.grid),
            .hpel_planes = take_hpel_planes(arena, sequence.grid),
            .previous_mvs = arena.take<Mv>(mbs),
            .global_mv = arena.take<Mv>(1),
            .activity = arena.take<uint8_t>(mbs),
            .noisy = arena.take<uint8_t>(mbs),
            .estimated_bits = arena.take<uint16_t>(mbs),
            .intra_satds = arena.take<int>(mbs),
            .inter_satds = arena.take<int>(mbs),
            .trial_bits = arena.take<int>(trial_qps * max_trial_mbs),
            .standings = arena.take<Standing>(mbs),
            .intra_standings = arena.take<Standing>(mbs),
            .intra_wishes = arena.take<IntraWish>(mbs),
            .intra_offers = arena.take<IntraOffer>(mbs),
            .intra_depths = arena.take<uint16_t>(mbs),
            .intra_counters = arena.take<IntraQueueCounters>(1),
            .intra_queue = arena.take<int>(mbs),
            .reconstructed = arena.take<uint8_t>(mbs),
            .rate_state = arena.take<RateState>(1)};
  }
};

/// What one picture keeps until its slices are written, while later pictures are coded.
struct PictureBuffers {
  RateDecision* decision;
  SliceMap slices;
  Macroblock* mbs;
  CoeffLevels* coeff_levels;
  TokenCounts* token_counts;

  static PictureBuffers take(Arena& arena, const Sequence& sequence) {
    const auto& [grid, max_slices, parameters] = sequence;
    return {.decision = arena.take<RateDecision>(1),
            .slices = {max_slices, arena.take<uint16_t>(max_slices + 1),
                       arena.take<uint16_t>(grid.mb_height)},
            .mbs = arena.take<Macroblock>(grid.mb_count()),
            .coeff_levels = arena.take<CoeffLevels>(grid.mb_count()),
            .token_counts = arena.take<TokenCounts>(grid.mb_count())};
  }
};

/// Where the data of a picture's slices arrives, in host memory.
struct OutputBuffers {
  SliceData* slices;
  uint8_t* bytes;

  static OutputBuffers take(Arena& arena, const Sequence& sequence) {
    return {.slices = arena.take<SliceData>(sequence.max_slices),
            .bytes = arena.take<uint8_t>(
                max_slice_bytes(sequence.max_slices, sequence.grid.mb_count()))};
  }
};

}  // namespace fl::h264
