#pragma once

#include "codec/common/cabac_contexts.hpp"
#include "codec/hevc/costs.hpp"

namespace fl::hevc {

/// The first context of each syntax element (Table 9-4).
namespace ctx {
inline constexpr int sao_merge_flag = 0;
inline constexpr int sao_type_idx = 1;
inline constexpr int split_cu_flag = 2;
inline constexpr int cu_skip_flag = 5;
inline constexpr int pred_mode_flag = 8;
inline constexpr int part_mode = 9;
inline constexpr int prev_intra_luma_pred_flag = 11;
inline constexpr int intra_chroma_pred_mode = 12;
inline constexpr int rqt_root_cbf = 13;
inline constexpr int merge_flag = 14;
inline constexpr int merge_idx = 15;
inline constexpr int mvp_flag = 16;
inline constexpr int abs_mvd_greater0_flag = 17;
inline constexpr int abs_mvd_greater1_flag = 18;
inline constexpr int split_transform_flag = 19;
inline constexpr int cbf_luma = 22;
inline constexpr int cbf_chroma = 24;
inline constexpr int last_sig_coeff_x_prefix = 28;
inline constexpr int last_sig_coeff_y_prefix = 46;
inline constexpr int coded_sub_block_flag = 64;
inline constexpr int sig_coeff_flag = 68;
inline constexpr int greater1_flag = 110;
inline constexpr int greater2_flag = 134;
inline constexpr int count = 140;
}  // namespace ctx

using SliceContexts = CabacContexts<ctx::count>;

/// initValue (Tables 9-5 to 9-37), for I slices and for P slices. Unused contexts have 154.
// clang-format off
FL_TABLE uint8_t init_values[2][ctx::count] = {
    {153, 200, 139, 141, 157, 154, 154, 154, 154, 184, 154, 184, 63, 154, 154, 154, 154, 154, 154,
     153, 138, 138, 111, 141, 94, 138, 182, 154,
     // last_sig_coeff_x_prefix and last_sig_coeff_y_prefix
     110, 110, 124, 125, 140, 153, 125, 127, 140, 109, 111, 143, 127, 111, 79, 108, 123, 63,
     110, 110, 124, 125, 140, 153, 125, 127, 140, 109, 111, 143, 127, 111, 79, 108, 123, 63,
     // coded_sub_block_flag and sig_coeff_flag
     91, 171, 134, 141,
     111, 111, 125, 110, 110, 94, 124, 108, 124, 107, 125, 141, 179, 153, 125, 107, 125, 141,
     179, 153, 125, 107, 125, 141, 179, 153, 125,
     140, 139, 182, 182, 152, 136, 152, 136, 153, 136, 139, 111, 136, 139, 111,
     // greater1_flag and greater2_flag
     140, 92, 137, 138, 140, 152, 138, 139, 153, 74, 149, 92, 139, 107, 122, 152,
     140, 179, 166, 182, 140, 227, 122, 197,
     138, 153, 136, 167, 152, 152},
    {153, 185, 107, 139, 126, 197, 185, 201, 149, 154, 139, 154, 152, 79, 110, 122, 168, 140, 198,
     124, 138, 94, 153, 111, 149, 107, 167, 154,
     125, 110, 94, 110, 95, 79, 125, 111, 110, 78, 110, 111, 111, 95, 94, 108, 123, 108,
     125, 110, 94, 110, 95, 79, 125, 111, 110, 78, 110, 111, 111, 95, 94, 108, 123, 108,
     121, 140, 61, 154,
     155, 154, 139, 153, 139, 123, 123, 63, 153, 166, 183, 140, 136, 153, 154, 166, 183, 140,
     136, 153, 154, 166, 183, 140, 136, 153, 154,
     170, 153, 123, 123, 107, 121, 107, 121, 167, 151, 183, 140, 151, 183, 140,
     154, 196, 196, 167, 154, 152, 167, 182, 182, 134, 149, 136, 153, 121, 136, 137,
     169, 194, 166, 167, 154, 167, 137, 182,
     107, 167, 91, 122, 107, 167}};
// clang-format on

/// 9.3.2.2.
FL_CODE ContextSeed seed_of(bool idr, int ctx_idx) {
  const int init_value = init_values[idr ? 0 : 1][ctx_idx];
  return {ctx_idx, (init_value >> 4) * 5 - 45, (init_value & 15) * 8 - 16};
}

}  // namespace fl::hevc
