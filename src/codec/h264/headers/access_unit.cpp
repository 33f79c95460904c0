#include "codec/h264/headers/access_unit.hpp"

#include "codec/common/rate.hpp"
#include "codec/h264/headers/nal_unit.hpp"
#include "codec/h264/headers/parameter_sets.hpp"
#include "codec/nal_writer.hpp"

namespace fl::h264 {
namespace {

/// 7.3.3.
void write_slice_header(NalWriter& out, const PictureHeader& header, const SliceData& slice) {
  constexpr int all_p = 5;  // Table 7-6.
  constexpr int all_i = 7;
  out.ue(slice.first_mb);              // first_mb_in_slice
  out.ue(header.idr ? all_i : all_p);  // slice_type
  out.ue(0);                           // pic_parameter_set_id
  out.bits(log2_max_frame_num, header.since_idr % (1 << log2_max_frame_num));
  if (header.idr) {
    out.ue(header.idr_pic_id);
    out.flag(false);  // no_output_of_prior_pics_flag
    out.flag(false);  // long_term_reference_flag
  } else {
    out.flag(false);  // num_ref_idx_active_override_flag
    out.flag(false);  // ref_pic_list_modification_flag_l0
    out.flag(false);  // adaptive_ref_pic_marking_mode_flag
    out.ue(0);        // cabac_init_idc
  }
  out.se(qp_of(slice.rc_qp) - pic_init_qp);  // slice_qp_delta
}

/// The standard bounds the bins that a byte may stand for (7.4.2.10).
int64_t fewest_bytes_for(int64_t bins, MbGrid grid) {
  return (3 * (bins - int64_t{96} * grid.mb_count()) + 31) / 32;
}

}  // namespace

std::vector<uint8_t> access_unit(std::span<const uint8_t> parameter_sets,
                                 const PictureHeader& header, MbGrid grid,
                                 std::span<const SliceData> slices, const uint8_t* bytes) {
  int64_t data_bytes = 0;
  int64_t bins = 0;
  for (const SliceData& slice : slices) {
    data_bytes += slice.bytes;
    bins += slice.bins;
  }
  constexpr size_t room_for_a_header_and_escapes = 32;
  std::vector<uint8_t> unit;
  unit.reserve(parameter_sets.size() + data_bytes + room_for_a_header_and_escapes * slices.size());
  unit.assign(parameter_sets.begin(), parameter_sets.end());

  for (int i = 0; i < std::ssize(slices) && slices[i].bytes > 0; ++i) {
    NalWriter out(unit, nal_header(header.idr ? NalType::idr_slice : NalType::slice), i == 0);
    write_slice_header(out, header, slices[i]);
    out.align(true);  // cabac_alignment_one_bit
    const uint8_t* const data = bytes + max_slice_bytes(i, slices[i].first_mb);
    out.bytes({data, data + slices[i].bytes});
  }
  for (int64_t padded = data_bytes; padded < fewest_bytes_for(bins, grid); padded += 3)
    unit.insert(unit.end(), {0, 0, 3});  // cabac_zero_word
  return unit;
}

}  // namespace fl::h264
