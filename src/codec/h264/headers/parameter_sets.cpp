#include "codec/h264/headers/parameter_sets.hpp"

#include "codec/common/picture.hpp"
#include "codec/common/vui.hpp"
#include "codec/h264/headers/nal_unit.hpp"
#include "codec/h264/reconstruction/transform.hpp"
#include "codec/nal_writer.hpp"

namespace fl::h264 {
namespace {

/// The video usability information (VUI), E.1.1.
void write_vui(NalWriter& out, Colour colour, FrameRate rate) {
  write_vui_colour(out, colour);
  out.flag(true);                    // timing_info_present_flag
  out.bits(32, rate.denominator);    // num_units_in_tick
  out.bits(32, 2 * rate.numerator);  // time_scale: a frame is two ticks
  out.flag(true);                    // fixed_frame_rate_flag
  out.flag(false);                   // nal_hrd_parameters_present_flag
  out.flag(false);                   // vcl_hrd_parameters_present_flag
  out.flag(false);                   // pic_struct_present_flag

  // The restrictions let a decoder show each picture at once.
  out.flag(true);  // bitstream_restriction_flag
  out.flag(true);  // motion_vectors_over_pic_boundaries_flag
  out.ue(0);       // max_bytes_per_pic_denom
  out.ue(0);       // max_bits_per_mb_denom
  out.ue(13);      // log2_max_mv_length_horizontal
  out.ue(11);      // log2_max_mv_length_vertical
  out.ue(0);       // max_num_reorder_frames
  out.ue(1);       // max_dec_frame_buffering
}

/// The sequence parameter set (SPS), 7.3.2.1.1.
void write_sps(NalWriter& out, Size size, Colour colour, FrameRate rate, int level_idc) {
  const MbGrid grid = MbGrid::covering(size.width, size.height);
  out.bits(8, 100);  // profile_idc: High
  out.bits(8,
           0b0000'1100);  // constraint_set4_flag and constraint_set5_flag: progressive, no B slices
  out.bits(8, level_idc);
  out.ue(0);        // seq_parameter_set_id
  out.ue(1);        // chroma_format_idc: 4:2:0
  out.ue(0);        // bit_depth_luma_minus8
  out.ue(0);        // bit_depth_chroma_minus8
  out.flag(false);  // qpprime_y_zero_transform_bypass_flag
  out.flag(false);  // seq_scaling_matrix_present_flag
  out.ue(log2_max_frame_num - 4);
  out.ue(2);                   // pic_order_cnt_type: pictures are shown in coding order
  out.ue(1);                   // max_num_ref_frames
  out.flag(false);             // gaps_in_frame_num_value_allowed_flag
  out.ue(grid.mb_width - 1);   // pic_width_in_mbs_minus1
  out.ue(grid.mb_height - 1);  // pic_height_in_map_units_minus1
  out.flag(true);              // frame_mbs_only_flag
  out.flag(true);              // direct_8x8_inference_flag
  const bool cropped = size.width % 16 != 0 || size.height % 16 != 0;
  out.flag(cropped);  // frame_cropping_flag
  if (cropped) {
    out.ue(0);                                        // frame_crop_left_offset
    out.ue((16 * grid.mb_width - size.width) / 2);    // frame_crop_right_offset
    out.ue(0);                                        // frame_crop_top_offset
    out.ue((16 * grid.mb_height - size.height) / 2);  // frame_crop_bottom_offset
  }
  out.flag(true);  // vui_parameters_present_flag
  write_vui(out, colour, rate);
}

/// The picture parameter set (PPS), 7.3.2.2.
void write_pps(NalWriter& out) {
  out.ue(0);                 // pic_parameter_set_id
  out.ue(0);                 // seq_parameter_set_id
  out.flag(true);            // entropy_coding_mode_flag: CABAC
  out.flag(false);           // bottom_field_pic_order_in_frame_present_flag
  out.ue(0);                 // num_slice_groups_minus1
  out.ue(0);                 // num_ref_idx_l0_default_active_minus1
  out.ue(0);                 // num_ref_idx_l1_default_active_minus1
  out.flag(false);           // weighted_pred_flag
  out.bits(2, 0);            // weighted_bipred_idc
  out.se(pic_init_qp - 26);  // pic_init_qp_minus26
  out.se(0);                 // pic_init_qs_minus26
  out.se(chroma_qp_index_offset);
  out.flag(false);                 // deblocking_filter_control_present_flag
  out.flag(false);                 // constrained_intra_pred_flag
  out.flag(false);                 // redundant_pic_cnt_present_flag
  out.flag(true);                  // transform_8x8_mode_flag
  out.flag(false);                 // pic_scaling_matrix_present_flag
  out.se(chroma_qp_index_offset);  // second_chroma_qp_index_offset
}

}  // namespace

std::vector<uint8_t> parameter_sets(Size size, Colour colour, FrameRate rate, int level_idc) {
  std::vector<uint8_t> all;
  for (const NalType type : {NalType::sps, NalType::pps}) {
    NalWriter out(all, nal_header(type));
    type == NalType::sps ? write_sps(out, size, colour, rate, level_idc) : write_pps(out);
    out.rbsp_trailing_bits();
  }
  return all;
}

}  // namespace fl::h264
