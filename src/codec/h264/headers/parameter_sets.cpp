#include "codec/h264/headers/parameter_sets.hpp"

#include <array>

#include "codec/common/nal_writer.hpp"
#include "codec/h264/job.hpp"

namespace fl::h264 {
namespace {

int macroblocks_in(int samples) {
  return (samples + 15) / 16;
}

/// E.1.1.
void write_vui(NalWriter& out, Colour colour, FrameRate rate) {
  const ColourCodes codes(colour);
  out.flag(true);  // Square samples.
  out.bits(8, 1);
  out.flag(false);  // overscan_info_present_flag
  out.flag(true);   // video_signal_type_present_flag
  out.bits(3, 5);   // An unspecified video format.
  out.flag(colour.range == Range::full);
  out.flag(true);  // Primaries, transfer and matrix follow.
  out.bits(8, codes.primaries);
  out.bits(8, codes.transfer);
  out.bits(8, codes.matrix);
  out.flag(true);  // The siting for either field, numbered as Siting is.
  out.ue(static_cast<uint32_t>(colour.siting));
  out.ue(static_cast<uint32_t>(colour.siting));
  out.flag(true);  // Timing, in fields.
  out.bits(32, rate.denominator);
  out.bits(32, 2 * rate.numerator);
  out.flag(true);  // fixed_frame_rate_flag
  out.bits(3, 0);  // No HRD parameters and no pic_struct.
  out.flag(true);  // The restrictions let a decoder show each picture at once.
  out.flag(true);  // Vectors may point outside the picture.
  out.ue(0);       // max_bytes_per_pic_denom
  out.ue(0);       // max_bits_per_mb_denom
  out.ue(13);      // log2_max_mv_length_horizontal
  out.ue(11);      // log2_max_mv_length_vertical
  out.ue(0);       // max_num_reorder_frames
  out.ue(1);       // max_dec_frame_buffering
}

/// 7.3.2.1.1.
void write_sps(NalWriter& out, Size size, Colour colour, FrameRate rate, int level_idc) {
  out.bits(8, 100);   // High profile.
  out.bits(8, 0x0c);  // Progressive, and without B slices.
  out.bits(8, level_idc);
  out.ue(0);       // seq_parameter_set_id
  out.ue(1);       // 4:2:0
  out.ue(0);       // 8-bit luma
  out.ue(0);       // 8-bit chroma
  out.bits(2, 0);  // No lossless mode and no scaling matrices.
  out.ue(log2_max_frame_num - 4);
  out.ue(2);        // Pictures are shown in the order they are coded.
  out.ue(1);        // max_num_ref_frames
  out.flag(false);  // gaps_in_frame_num_value_allowed_flag
  out.ue(macroblocks_in(size.width) - 1);
  out.ue(macroblocks_in(size.height) - 1);
  out.bits(2, 3);  // frame_mbs_only_flag, direct_8x8_inference_flag
  const bool cropped = size.width % 16 != 0 || size.height % 16 != 0;
  out.flag(cropped);
  if (cropped) {
    for (const int side : {size.width, size.height}) {
      out.ue(0);
      out.ue((16 * macroblocks_in(side) - side) / 2);
    }
  }
  out.flag(true);
  write_vui(out, colour, rate);
}

/// 7.3.2.2.
void write_pps(NalWriter& out, bool cabac) {
  out.ue(0);  // pic_parameter_set_id
  out.ue(0);  // seq_parameter_set_id
  out.flag(cabac);
  out.flag(false);  // bottom_field_pic_order_in_frame_present_flag
  out.ue(0);        // One slice group.
  out.ue(0);        // One reference in list 0.
  out.ue(0);        // And in list 1.
  out.bits(3, 0);   // No weighted prediction.
  out.se(pic_init_qp - 26);
  out.se(0);        // pic_init_qs_minus26
  out.se(0);        // chroma_qp_index_offset
  out.bits(3, 0);   // Default deblocking, unconstrained intra prediction, no redundant pictures.
  out.flag(true);   // transform_8x8_mode_flag
  out.flag(false);  // pic_scaling_matrix_present_flag
  out.se(0);        // second_chroma_qp_index_offset
}

}  // namespace

std::vector<uint8_t> parameter_sets(Size size, Colour colour, FrameRate rate, int level_idc,
                                    bool cabac) {
  std::vector<uint8_t> all;
  for (const NalType type : {NalType::sps, NalType::pps}) {
    std::array<uint8_t, 128> bytes{};
    NalWriter out{};
    out.start(bytes.data(), bytes.size(), type, true);
    type == NalType::sps ? write_sps(out, size, colour, rate, level_idc) : write_pps(out, cabac);
    out.flag(true);  // rbsp_stop_one_bit
    out.align(false);
    all.insert(all.end(), bytes.begin(), bytes.begin() + out.size());
  }
  return all;
}

}  // namespace fl::h264
