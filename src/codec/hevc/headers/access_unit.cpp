#include "codec/hevc/headers/access_unit.hpp"

#include <algorithm>
#include <bit>

#include "codec/hevc/headers/nal_unit.hpp"
#include "codec/hevc/headers/parameter_sets.hpp"
#include "codec/hevc/reconstruction/mv_prediction.hpp"

namespace fl::hevc {
namespace {

/// 7.3.6.1, up to the entry points.
void write_slice_header(NalWriter& out, const PictureHeader& header, const Sequence& sequence,
                        int first_row, int qp) {
  constexpr int p_slice = 1;  // Table 7-7.
  constexpr int i_slice = 2;
  out.flag(first_row == 0);         // first_slice_segment_in_pic_flag
  if (header.idr) out.flag(false);  // no_output_of_prior_pics_flag
  out.ue(0);                        // slice_pic_parameter_set_id
  if (first_row > 0) {
    const auto last_ctb = static_cast<unsigned>(sequence.grid.count(log2_ctb) - 1);
    out.bits(static_cast<int>(std::bit_width(last_ctb)),
             first_row * sequence.grid.across(log2_ctb));  // slice_segment_address
  }
  out.ue(header.idr ? i_slice : p_slice);
  if (!header.idr) {
    const int64_t pic_order_cnt = header.since_idr + header.repeats_since_idr;
    out.bits(log2_max_pic_order_cnt_lsb, pic_order_cnt % (1 << log2_max_pic_order_cnt_lsb));
    out.flag(true);  // short_term_ref_pic_set_sps_flag
    out.flag(true);  // slice_temporal_mvp_enabled_flag
  }
  if (sequence.parameters.sao) out.bits(2, 0b11);  // slice_sao_luma_flag and slice_sao_chroma_flag
  if (!header.idr) {
    out.flag(false);               // num_ref_idx_active_override_flag
    out.ue(5 - merge_candidates);  // five_minus_max_num_merge_cand
  }
  out.se(qp - init_qp);  // slice_qp_delta
  out.flag(true);        // slice_loop_filter_across_slices_enabled_flag
}

/// The standard bounds the bins that a byte may stand for (9.3.2.5).
int64_t fewest_bytes_for(int64_t bins, const Grid& grid) {
  return (3 * (bins - int64_t{3} * grid.depth * grid.count(log2_cell)) + 31) / 32;
}

}  // namespace

std::vector<uint8_t> access_unit(std::span<const uint8_t> parameter_sets,
                                 const PictureHeader& header, const Sequence& sequence,
                                 std::span<const Substream> substreams, const uint8_t* bytes) {
  const Grid grid = sequence.grid_of(header);
  const int rows_in_slice = grid.ctb_rows_in_slice();
  std::vector<uint8_t> unit(parameter_sets.begin(), parameter_sets.end());
  int64_t bins = 0;
  int64_t data_bytes = 0;
  for (int first = 0; first < std::ssize(substreams); first += rows_in_slice) {
    // The entry points count the bytes of emulation prevention. No substream ends in a zero, so
    // each can be escaped alone.
    std::vector<uint8_t> data;
    std::vector<uint32_t> sizes;
    for (int row = first; row < std::min(first + rows_in_slice, grid.down(log2_ctb)); ++row) {
      const size_t start = data.size();
      NalWriter(data).bytes({bytes, bytes + substreams[row].bytes});
      sizes.push_back(data.size() - start);
      bins += substreams[row].bins;
      bytes += substream_capacity(grid);
    }
    NalWriter out = start_nal_unit(unit, header.idr ? NalType::idr_n_lp : NalType::trail_r);
    write_slice_header(out, header, sequence, first, qp_of(substreams.front().rc_qp));
    write_entry_points(out, sizes);
    out.rbsp_trailing_bits();  // The same as byte_alignment().
    unit.insert(unit.end(), data.begin(), data.end());
    data_bytes += std::ssize(data);
  }
  for (; data_bytes < fewest_bytes_for(bins, grid); data_bytes += 3)
    unit.insert(unit.end(), {0, 0, 3});  // cabac_zero_word
  return unit;
}

}  // namespace fl::hevc
