#pragma once

#include "codec/common/rate.hpp"
#include "codec/h264/headers/nal_unit.hpp"
#include "codec/h264/slices.hpp"

namespace fl::h264 {

/// What the SPS and the PPS declare, and the slice headers rely on.
inline constexpr int log2_max_frame_num = 4;
inline constexpr int pic_init_qp = 26;

/// The fields that the host decides, which are the same in all slices of a picture.
struct SliceHeader {
  bool idr;  ///< An IDR picture has only I slices, and any other only P slices.
  bool cabac;
  int frame_num;
  int idr_pic_id;
};

/// Opens a slice's NAL unit in its part of `slice_bytes`, and writes its header (7.3.3).
FL_CODE void start_slice(const SliceHeader& header, const SliceExtent& slice, int slice_qp,
                         uint8_t* slice_bytes, NalWriter& out) {
  constexpr int all_p = 5;  // Table 7-6.
  constexpr int all_i = 7;
  out.start(slice_bytes + slice.offset(), slice.capacity(),
            nal_header(header.idr ? NalType::idr_slice : NalType::slice), slice.index == 0);
  out.long_ue(slice.first_mb);         // first_mb_in_slice
  out.ue(header.idr ? all_i : all_p);  // slice_type
  out.ue(0);                           // pic_parameter_set_id
  out.bits(log2_max_frame_num, header.frame_num);
  if (header.idr) {
    out.ue(header.idr_pic_id);
    out.bits(2, 0);  // no_output_of_prior_pics_flag, long_term_reference_flag
  } else {
    // num_ref_idx_active_override_flag, ref_pic_list_modification_flag_l0 and
    // adaptive_ref_pic_marking_mode_flag
    out.bits(3, 0);
    if (header.cabac) out.ue(0);  // cabac_init_idc
  }
  out.se(slice_qp - pic_init_qp);  // slice_qp_delta
}

}  // namespace fl::h264
