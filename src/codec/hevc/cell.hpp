#pragma once

#include <concepts>

#include "codec/common/mv.hpp"
#include "codec/hevc/grid.hpp"

namespace fl::hevc {

enum class PredMode : uint8_t { inter, intra, pcm };

/// Values of IntraPredModeY (Table 8-1). Those from 2 are angular.
inline constexpr int intra_planar = 0;
inline constexpr int intra_dc = 1;
inline constexpr int intra_horizontal = 10;
inline constexpr int intra_vertical = 26;
inline constexpr int intra_modes = 35;

/// It stands for a neighbour that is not available, or is intra.
constexpr Mv no_mv() {
  return {INT16_MIN, INT16_MIN};
}

/// What is coded for 8x8 luma samples: the fields of the CU and the transform unit (TU) that they
/// lie in. A CU is never cut into several prediction units, as that gained nothing.
struct alignas(16) Cell {
  Mv mv;
  PredMode mode;
  uint8_t log2_cu;
  uint8_t log2_tu;
  uint8_t intra_mode;  ///< Of luma and chroma. It is intra_dc unless `mode` is intra.
  uint8_t cbf;         ///< A bit for each plane.

  // DeriveMotionSyntax makes these final.
  bool merged;
  bool skipped;
  uint8_t candidate;  ///< merge_idx, or else mvp_l0_flag.
  Mv mvd;

  static constexpr Cell inter(Mv mv, int log2_cu, bool merged) {
    Cell cell = intra(PredMode::inter, log2_cu, intra_dc, 0);
    cell.mv = mv;
    cell.merged = merged;
    return cell;
  }

  static constexpr Cell intra(PredMode mode, int log2_cu, int intra_mode, int cbf) {
    Cell cell{};
    cell.mode = mode;
    cell.log2_cu = cell.log2_tu = static_cast<uint8_t>(log2_cu);
    cell.intra_mode = static_cast<uint8_t>(intra_mode);
    cell.cbf = static_cast<uint8_t>(cbf);
    return cell;
  }

  constexpr bool is_inter() const { return mode == PredMode::inter; }

  /// Of an inter CU. Its transform tree is split only if it has levels somewhere.
  constexpr bool has_residual() const {
    return cbf != 0 || (log2_tu < log2_cu && log2_tu < log2_tree);
  }

  constexpr Mv motion() const { return is_inter() ? mv : no_mv(); }
};

/// A value for each node of one size, by the position of any of its samples.
template <class Value, int Log2>
struct Map {
  Value* values;
  int pitch;

  constexpr Value& at(int x, int y) const { return values[(y >> Log2) * pitch + (x >> Log2)]; }
  constexpr Value& operator[](Node node) const { return at(node.x, node.y); }

  template <std::same_as<const Value> Const>
  constexpr operator Map<Const, Log2>() const {
    return {values, pitch};
  }

  static Map take(Arena& arena, const Grid& grid) {
    return {arena.take<Value>(grid.count(Log2)), grid.across(Log2)};
  }
};

template <class Value>
using CellMap = Map<Value, log2_cell>;
template <class Value>
using TreeMap = Map<Value, log2_tree>;
template <class Value>
using CtbMap = Map<Value, log2_ctb>;

/// A picture's motion as the next one predicts from it (8.5.3.2.8).
template <class Value>
using Collocated = Map<Value, 4>;

/// What a CU costs, in the units of costs.hpp. It is kept at the CU's first cell.
struct Standing {
  int cost;  ///< Distortion and bits.
  int bits;
};

}  // namespace fl::hevc
