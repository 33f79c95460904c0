#include "codec/common/vui.hpp"

namespace fl::codec {

void write_vui_colour(NalWriter& out, Colour colour) {
  const ColourCodes codes(colour);
  const auto siting = static_cast<uint32_t>(colour.siting);  // Siting has the standard's numbers.
  out.flag(true);                                            // aspect_ratio_info_present_flag
  out.bits(8, 1);                                            // aspect_ratio_idc: square samples
  out.flag(false);                                           // overscan_info_present_flag
  out.flag(true);                                            // video_signal_type_present_flag
  out.bits(3, 5);                                            // video_format: unspecified
  out.flag(colour.range == Range::full);                     // video_full_range_flag
  out.flag(true);                                            // colour_description_present_flag
  out.bits(8, codes.primaries);                              // colour_primaries
  out.bits(8, codes.transfer);                               // transfer_characteristics
  out.bits(8, codes.matrix);                                 // matrix_coefficients
  out.flag(true);                                            // chroma_loc_info_present_flag
  out.ue(siting);                                            // chroma_sample_loc_type_top_field
  out.ue(siting);                                            // chroma_sample_loc_type_bottom_field
}

}  // namespace fl::codec
