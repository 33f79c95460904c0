#include "codec/hevc/headers/parameter_sets.hpp"

#include "codec/common/vui.hpp"
#include "codec/hevc/entropy/syntax.hpp"
#include "codec/hevc/headers/nal_unit.hpp"

namespace fl::hevc {
namespace {

/// 7.3.3.
void write_profile_tier_level(NalWriter& out, int depth, const VideoLevel& level) {
  constexpr int main = 1;
  constexpr int main_10 = 2;
  const int profile = depth > 8 ? main_10 : main;
  out.bits(2, 0);  // general_profile_space
  out.flag(level.high_tier);
  out.bits(5, profile);
  for (int i = 0; i < 32; ++i) out.flag(i == profile || i == main_10);  // It conforms to these.
  out.bits(4, 0b1001);  // Progressive, not interlaced, perhaps packed, only frames.
  out.bits(32, 0);      // general_reserved_zero_43bits and general_inbld_flag
  out.bits(12, 0);
  out.bits(8, level.idc());
}

/// It lets a decoder show each picture at once.
void write_sub_layer_ordering_info(NalWriter& out) {
  out.flag(true);  // sub_layer_ordering_info_present_flag
  out.ue(1);       // max_dec_pic_buffering_minus1
  out.ue(0);       // max_num_reorder_pics
  out.ue(0);       // max_latency_increase_plus1
}

/// The video parameter set (VPS), 7.3.2.1.
void write_vps(NalWriter& out, int depth, const VideoLevel& level) {
  out.bits(4, 0);        // vps_video_parameter_set_id
  out.bits(2, 0b11);     // vps_base_layer_internal_flag and vps_base_layer_available_flag
  out.bits(6, 0);        // vps_max_layers_minus1
  out.bits(3, 0);        // vps_max_sub_layers_minus1
  out.flag(true);        // vps_temporal_id_nesting_flag
  out.bits(16, 0xffff);  // vps_reserved_0xffff_16bits
  write_profile_tier_level(out, depth, level);
  write_sub_layer_ordering_info(out);
  out.bits(6, 0);   // vps_max_layer_id
  out.ue(0);        // vps_num_layer_sets_minus1
  out.flag(false);  // vps_timing_info_present_flag
  out.flag(false);  // vps_extension_flag
}

/// E.2.1.
void write_vui(NalWriter& out, Colour colour, FrameRate rate) {
  write_vui_colour(out, colour);
  out.flag(false);                 // neutral_chroma_indication_flag
  out.flag(false);                 // field_seq_flag
  out.flag(false);                 // frame_field_info_present_flag
  out.flag(false);                 // default_display_window_flag
  out.flag(true);                  // vui_timing_info_present_flag
  out.bits(32, rate.denominator);  // vui_num_units_in_tick
  out.bits(32, rate.numerator);    // vui_time_scale
  out.flag(false);                 // vui_poc_proportional_to_timing_flag
  out.flag(false);                 // vui_hrd_parameters_present_flag
  out.flag(false);                 // bitstream_restriction_flag
}

void write_picture_format(NalWriter& out, Size size, const Grid& grid) {
  out.ue(1);  // chroma_format_idc: 4:2:0
  out.ue(grid.width);
  out.ue(grid.height);
  const bool cropped = Size{grid.width, grid.height} != size;
  out.flag(cropped);  // conformance_window_flag
  if (cropped) {
    out.ue(0);                                // conf_win_left_offset
    out.ue((grid.width - size.width) / 2);    // conf_win_right_offset
    out.ue(0);                                // conf_win_top_offset
    out.ue((grid.height - size.height) / 2);  // conf_win_bottom_offset
  }
  out.ue(grid.depth - 8);  // bit_depth_luma_minus8
  out.ue(grid.depth - 8);  // bit_depth_chroma_minus8
}

void write_coding_tools(NalWriter& out, const Sequence& sequence) {
  out.ue(log2_cell - 3);         // log2_min_luma_coding_block_size_minus3
  out.ue(log2_ctb - log2_cell);  // log2_diff_max_min_luma_coding_block_size
  out.ue(0);                     // log2_min_luma_transform_block_size_minus2
  out.ue(log2_tree - 2);         // log2_diff_max_min_luma_transform_block_size
  out.ue(max_transform_hierarchy_depth_inter);
  out.ue(0);                             // max_transform_hierarchy_depth_intra
  out.flag(false);                       // scaling_list_enabled_flag
  out.flag(false);                       // amp_enabled_flag
  out.flag(sequence.parameters.sao);     // sample_adaptive_offset_enabled_flag
  out.flag(true);                        // pcm_enabled_flag
  out.bits(4, sequence.grid.depth - 1);  // pcm_sample_bit_depth_luma_minus1
  out.bits(4, sequence.grid.depth - 1);  // pcm_sample_bit_depth_chroma_minus1
  out.ue(log2_cell - 3);                 // log2_min_pcm_luma_coding_block_size_minus3
  out.ue(log2_tree - log2_cell);         // log2_diff_max_min_pcm_luma_coding_block_size
  out.flag(false);                       // pcm_loop_filter_disabled_flag
  out.ue(1);                             // num_short_term_ref_pic_sets: the picture before
  out.ue(1);                             // num_negative_pics
  out.ue(0);                             // num_positive_pics
  out.ue(0);                             // delta_poc_s0_minus1
  out.flag(true);                        // used_by_curr_pic_s0_flag
  out.flag(false);                       // long_term_ref_pics_present_flag
  out.flag(true);                        // sps_temporal_mvp_enabled_flag
  out.flag(true);                        // strong_intra_smoothing_enabled_flag
}

/// The sequence parameter set (SPS), 7.3.2.2.1.
void write_sps(NalWriter& out, const Settings& settings, const Sequence& sequence,
               const VideoLevel& level) {
  out.bits(4, 0);  // sps_video_parameter_set_id
  out.bits(3, 0);  // sps_max_sub_layers_minus1
  out.flag(true);  // sps_temporal_id_nesting_flag
  write_profile_tier_level(out, settings.depth, level);
  out.ue(0);  // sps_seq_parameter_set_id
  write_picture_format(out, settings.size, sequence.grid);
  out.ue(log2_max_pic_order_cnt_lsb - 4);
  write_sub_layer_ordering_info(out);
  write_coding_tools(out, sequence);
  out.flag(true);  // vui_parameters_present_flag
  write_vui(out, settings.colour, settings.rate);
  out.flag(false);  // sps_extension_present_flag
}

/// The picture parameter set (PPS), 7.3.2.3.1.
void write_pps(NalWriter& out) {
  out.ue(0);                 // pps_pic_parameter_set_id
  out.ue(0);                 // pps_seq_parameter_set_id
  out.flag(false);           // dependent_slice_segments_enabled_flag
  out.flag(false);           // output_flag_present_flag
  out.bits(3, 0);            // num_extra_slice_header_bits
  out.flag(false);           // sign_data_hiding_enabled_flag
  out.flag(false);           // cabac_init_present_flag
  out.ue(0);                 // num_ref_idx_l0_default_active_minus1
  out.ue(0);                 // num_ref_idx_l1_default_active_minus1
  out.se(init_qp - 26);      // init_qp_minus26
  out.flag(false);           // constrained_intra_pred_flag
  out.flag(false);           // transform_skip_enabled_flag
  out.flag(false);           // cu_qp_delta_enabled_flag
  out.se(chroma_qp_offset);  // pps_cb_qp_offset
  out.se(chroma_qp_offset);  // pps_cr_qp_offset
  out.flag(false);           // pps_slice_chroma_qp_offsets_present_flag
  out.flag(false);           // weighted_pred_flag
  out.flag(false);           // weighted_bipred_flag
  out.flag(false);           // transquant_bypass_enabled_flag
  out.flag(false);           // tiles_enabled_flag
  out.flag(true);            // entropy_coding_sync_enabled_flag
  out.flag(true);            // pps_loop_filter_across_slices_enabled_flag
  // FFmpeg 5.1 ignores the deblocking offsets when its threads take the wavefronts.
  out.flag(false);  // deblocking_filter_control_present_flag
  out.flag(false);  // pps_scaling_list_data_present_flag
  out.flag(false);  // lists_modification_present_flag
  out.ue(0);        // log2_parallel_merge_level_minus2
  out.flag(false);  // slice_segment_header_extension_present_flag
  out.flag(false);  // pps_extension_present_flag
}

}  // namespace

std::vector<uint8_t> parameter_sets(const Settings& settings, const Sequence& sequence,
                                    const VideoLevel& level) {
  std::vector<uint8_t> all;
  for (const NalType type : {NalType::vps, NalType::sps, NalType::pps}) {
    NalWriter out = start_nal_unit(all, type);
    if (type == NalType::vps) write_vps(out, settings.depth, level);
    if (type == NalType::sps) write_sps(out, settings, sequence, level);
    if (type == NalType::pps) write_pps(out);
    out.rbsp_trailing_bits();
  }
  return all;
}

}  // namespace fl::hevc
