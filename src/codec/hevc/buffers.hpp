#pragma once

#include "codec/hevc/analysis/intra_offer.hpp"
#include "codec/hevc/analysis/mv_table.hpp"
#include "codec/hevc/analysis/qpel_planes.hpp"
#include "codec/hevc/analysis/sao_passes.hpp"
#include "codec/hevc/substreams.hpp"

/// The blocks of a Job, each of which its take() both measures and lays out.
namespace fl::hevc {

/// Of whole trees.
inline Picture take_picture(Arena& arena, const Grid& grid) {
  const auto take = [&](int side) {
    return SamplePlane{arena.take<Sample>(size_t{1} * side * side * grid.count(log2_tree)),
                       side * grid.across(log2_tree)};
  };
  return {{take(32), take(16), take(16)}};
}

struct CodingBuffers {
  Picture source;
  Picture unfiltered;  ///< And then deblocked.
  QpelPlanes qpel_planes;
  Collocated<Mv> collocated;
  TreeMap<MvTable> mv_tables;
  TreeMap<uint8_t> noisy;  ///< An IDR picture cannot tell, and keeps those of the picture before.
  CellMap<int> cell_costs;
  CellMap<Standing> standings;
  TreeMap<IntraOffer> intra_offers;
  CellMap<uint8_t> reconstructed;  ///< Whether a cell's final samples are in `unfiltered`.
  IntraTotals* intra_totals;
  CtbMap<SaoStatistics> sao_statistics;
  int* trial_bits;
  int* estimated_bits;
  RateState* rate_state;

  static CodingBuffers take(Arena& arena, const Grid& grid) {
    return {.source = take_picture(arena, grid),
            .unfiltered = take_picture(arena, grid),
            .qpel_planes = QpelPlanes::take(arena, grid),
            .collocated = Collocated<Mv>::take(arena, grid),
            .mv_tables = TreeMap<MvTable>::take(arena, grid),
            .noisy = TreeMap<uint8_t>::take(arena, grid),
            .cell_costs = CellMap<int>::take(arena, grid),
            .standings = CellMap<Standing>::take(arena, grid),
            .intra_offers = TreeMap<IntraOffer>::take(arena, grid),
            .reconstructed = CellMap<uint8_t>::take(arena, grid),
            .intra_totals = arena.take<IntraTotals>(1),
            .sao_statistics = CtbMap<SaoStatistics>::take(arena, grid),
            .trial_bits = arena.take<int>(trial_qps * max_trial_mbs),
            .estimated_bits = arena.take<int>(grid.count(log2_ctb)),
            .rate_state = arena.take<RateState>(1)};
  }
};

struct PictureBuffers {
  RateDecision* decision;
  CtbMap<Sao> saos;
  CellMap<Cell> cells;
  TreeMap<TreeLevels> levels;
  TreeMap<TreePieces> pieces;
  Wavefront* wavefronts;
  int* next_row;

  static PictureBuffers take(Arena& arena, const Grid& grid) {
    return {.decision = arena.take<RateDecision>(1),
            .saos = CtbMap<Sao>::take(arena, grid),
            .cells = CellMap<Cell>::take(arena, grid),
            .levels = TreeMap<TreeLevels>::take(arena, grid),
            .pieces = TreeMap<TreePieces>::take(arena, grid),
            .wavefronts = arena.take<Wavefront>(grid.down(log2_ctb)),
            .next_row = arena.take<int>(1)};
  }
};

struct OutputBuffers {
  Substream* substreams;
  uint8_t* bytes;

  static OutputBuffers take(Arena& arena, const Grid& grid) {
    const size_t rows = grid.down(log2_ctb);
    return {.substreams = arena.take<Substream>(rows),
            .bytes = arena.take<uint8_t>(rows * substream_capacity(grid))};
  }
};

}  // namespace fl::hevc
