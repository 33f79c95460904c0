#pragma once

#include "codec/hevc/entropy/residual_syntax.hpp"
#include "codec/hevc/reconstruction/intra_prediction.hpp"
#include "codec/hevc/reconstruction/mv_prediction.hpp"
#include "codec/hevc/reconstruction/sao.hpp"

namespace fl::hevc {

/// An inter CU's TUs go down to cells. An intra CU has one.
inline constexpr int max_transform_hierarchy_depth_inter = log2_tree - log2_cell;

/// All that a slice's data says.
struct CodedPicture {
  Grid grid;
  bool idr;
  bool sao;
  CtbMap<const Sao> saos;
  CellMap<const Cell> cells;
  TreeMap<const TreeLevels> levels;
};

/// The slice segment data (7.3.8), a slot at a time, so that many threads can write it at once.
/// The first slot of a TU also has all the syntax between it and the TU before.
template <bool Writes>
class SlotSyntax {
 public:
  /// Without `Writes` it only counts.
  FL_CODE SlotSyntax(const CodedPicture& picture, Token* tokens)
      : picture_(picture), out_(tokens) {}

  /// Returns the number of tokens. Those of a PCM CU end before its pcm_flag.
  FL_CODE int write(Node tree, int slot) {
    const Node at = tree.cell(slot / slots_in_cell);
    if (!picture_.grid.starts_inside(at)) return 0;
    const Cell cell = picture_.cells[at];
    if (slot % slots_in_cell == 0 && at.starts(cell.log2_tu)) {
      const Node cu = at.resized(cell.log2_cu);
      if (at.starts(log2_ctb)) start_ctu(at);
      if (at.starts(cu.log2)) coding_unit(cu, cell);
      if (cell.mode == PredMode::intra || cell.has_residual()) transform_tree(at, cell);
    }
    if (cell.cbf != 0) {
      const Group group(slot, cell.log2_tu, cell.intra_mode);
      if ((cell.cbf >> group.plane & 1) != 0) write_group(out_, group, picture_.levels[tree]);
    }
    return out_.count();
  }

 private:
  /// 7.3.8.1 to 7.3.8.3.
  FL_CODE void start_ctu(Node at) {
    if (at.x > 0) out_.go_on();  // The end_of_slice_segment_flag of the CTU before.
    if (!picture_.sao) return;
    const Sao& sao = picture_.saos[at];
    if (at.x > 0) out_.bin(ctx::sao_merge_flag, sao.merge == SaoMerge::left);
    if (!picture_.grid.starts_slice(at.y) && sao.merge != SaoMerge::left)
      out_.bin(ctx::sao_merge_flag, sao.merge == SaoMerge::up);
    FL_NO_UNROLL
    for (int plane = 0; plane < 3 && sao.merge == SaoMerge::none; ++plane)
      sao_offsets(sao.planes[plane], plane < 2);
  }

  FL_CODE void sao_offsets(const SaoOffsets& sao, bool has_own_type) {
    if (has_own_type) out_.bin(ctx::sao_type_idx, sao.on);
    if (!sao.on) return;
    if (has_own_type) out_.bypass(1, sao.by_bands() ? 0 : 1);
    for (const int8_t offset : sao.offsets)
      out_.truncated_unary(absolute(offset), max_sao_offset(picture_.grid.depth));
    if (sao.by_bands()) {
      for (const int8_t offset : sao.offsets) out_.bypass(offset != 0 ? 1 : 0, offset < 0 ? 1 : 0);
      out_.bypass(5, sao.first_bin - sao_edge_bins);  // sao_band_position
    } else if (has_own_type) {
      out_.bypass(2, sao.first_bin / 4);  // sao_eo_class
    }
  }

  /// ctxInc by the cells to the left and above (9.3.4.2.2).
  template <class Condition>
  FL_CODE int by_neighbours(Node at, Condition holds) const {
    return (at.x > 0 && holds(picture_.cells.at(at.x - 1, at.y)) ? 1 : 0) +
           (!picture_.grid.starts_slice(at.y) && holds(picture_.cells.at(at.x, at.y - 1)) ? 1 : 0);
  }

  /// 7.3.8.4 and 7.3.8.5.
  FL_CODE void coding_unit(Node cu, const Cell& cell) {
    FL_NO_UNROLL
    for (int log2 = log2_ctb; log2 >= cu.log2 && log2 > log2_cell; --log2) {
      if (!cu.starts(log2) || !picture_.grid.fits(cu.resized(log2))) continue;
      out_.bin(ctx::split_cu_flag +
                   by_neighbours(cu, [&](const Cell& other) { return other.log2_cu < log2; }),
               log2 > cu.log2);
    }
    if (!picture_.idr) {
      out_.bin(
          ctx::cu_skip_flag + by_neighbours(cu, [](const Cell& other) { return other.skipped; }),
          cell.skipped);
      if (cell.skipped) return merge_idx(cell.candidate);
      out_.bin(ctx::pred_mode_flag, !cell.is_inter());
    }
    if (cell.is_inter() || cu.log2 == log2_cell) out_.bin(ctx::part_mode, true);  // PART_2Nx2N
    if (cell.mode == PredMode::intra) intra_modes_of(cu, cell.intra_mode);
    if (cell.is_inter()) prediction_unit(cell);
  }

  FL_CODE void intra_modes_of(Node cu, int mode) {
    out_.go_on();  // pcm_flag
    const MostProbableModes likely = MostProbableModes::of(picture_.cells, cu);
    const int index = likely.index_of(mode);
    out_.bin(ctx::prev_intra_luma_pred_flag, index >= 0);
    int rem_intra_luma_pred_mode = mode;
    for (const int other : likely.modes) rem_intra_luma_pred_mode -= other < mode ? 1 : 0;
    index >= 0 ? out_.truncated_unary(index, 2) : out_.bypass(5, rem_intra_luma_pred_mode);
    out_.bin(ctx::intra_chroma_pred_mode, false);  // That of luma.
  }

  FL_CODE void merge_idx(int index) {
    out_.bin(ctx::merge_idx, index > 0);
    if (index > 0) out_.truncated_unary(index - 1, merge_candidates - 2);
  }

  /// 7.3.8.6 and 7.3.8.9. Merging implies rqt_root_cbf.
  FL_CODE void prediction_unit(const Cell& cell) {
    out_.bin(ctx::merge_flag, cell.merged);
    if (cell.merged) return merge_idx(cell.candidate);
    const int mvd[] = {cell.mvd.x(), cell.mvd.y()};
    for (const int value : mvd) out_.bin(ctx::abs_mvd_greater0_flag, value != 0);
    for (const int value : mvd) {
      if (value != 0) out_.bin(ctx::abs_mvd_greater1_flag, absolute(value) > 1);
    }
    for (const int value : mvd) {
      if (absolute(value) > 1) out_.golomb(GolombCode::exponential(absolute(value) - 2, 1));
      if (value != 0) out_.bypass(1, value < 0 ? 1 : 0);
    }
    out_.bin(ctx::mvp_flag, cell.candidate != 0);
    out_.bin(ctx::rqt_root_cbf, cell.has_residual());
  }

  /// Of 7.3.8.8, the nodes that start with this TU.
  FL_CODE void transform_tree(Node at, const Cell& cell) {
    constexpr int chroma = 0b110;
    int parent_cbf = chroma;
    FL_NO_UNROLL
    for (int log2 = cell.log2_cu, depth = 0; log2 >= cell.log2_tu; --log2, ++depth) {
      const Node node = at.resized(log2);
      int cbf = cell.cbf;
      for (int i = 0; i < node.cells() && log2 > cell.log2_tu; ++i)
        cbf |= picture_.cells[node.cell(i)].cbf;
      if (at.starts(log2)) {
        if (cell.is_inter() && depth < max_transform_hierarchy_depth_inter)
          out_.bin(ctx::split_transform_flag + 5 - log2, log2 > cell.log2_tu);
        for (int plane = 1; plane < 3; ++plane) {
          if ((parent_cbf >> plane & 1) != 0)
            out_.bin(ctx::cbf_chroma + depth, (cbf >> plane & 1) != 0);
        }
      }
      parent_cbf = cbf;
    }
    const bool is_root = cell.log2_tu == cell.log2_cu;
    if (!cell.is_inter() || !is_root || (cell.cbf & chroma) != 0)
      out_.bin(ctx::cbf_luma + (is_root ? 1 : 0), (cell.cbf & 1) != 0);
  }

  const CodedPicture& picture_;
  TokenWriter<Writes> out_;
};

}  // namespace fl::hevc
