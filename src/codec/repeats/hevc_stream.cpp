// Repeats in HEVC. A repeat is all skipped coding units. Without temporal motion prediction, every
// merge candidate has zero motion (8.5.3.2.2), and nothing is deblocked (8.7.2.4).
//
// The encoder's next picture may take its motion from the picture before it, scaled by their
// distance, and a repeat changes both. So a key frame has to follow, unless the encoder has allowed
// for the repeats, as ours does. That shows in its picture order count.

#include <array>

#include "codec/hevc/headers/nal_unit.hpp"
#include "codec/repeats/coded_stream.hpp"
#include "codec/repeats/hevc_slice_data.hpp"

namespace fl::repeats::hevc {
namespace {

uint32_t pic_order_cnt_lsb_after(const SliceHeader& original, int64_t distance) {
  return (original.pic_order_cnt_lsb + distance) % (1 << original.sps.log2_max_pic_order_cnt_lsb);
}

/// The reference picture set of 7.3.6.1, with only the picture before.
void write_reference_picture_set(NalWriter& out, const Sps& sps) {
  out.flag(false);                                           // short_term_ref_pic_set_sps_flag
  if (sps.num_short_term_ref_pic_sets > 0) out.flag(false);  // inter_ref_pic_set_prediction_flag
  out.ue(1);                                                 // num_negative_pics
  out.ue(0);                                                 // num_positive_pics
  out.ue(0);                                                 // delta_poc_s0_minus1
  out.flag(true);                                            // used_by_curr_pic_s0_flag
  if (sps.num_long_term_ref_pics > 0) out.ue(0);             // num_long_term_sps
  if (sps.long_term_ref_pics_present) out.ue(0);             // num_long_term_pics
}

/// 7.3.6.1, for the repeat that comes so many pictures after `original`.
void write_slice_header(NalWriter& out, const SliceHeader& original, uint32_t distance,
                        const SliceData& data) {
  constexpr int p_slice = 1;  // Table 7-7.
  const Sps& sps = original.sps;
  const Pps& pps = original.pps;
  const int components = sps.has_chroma ? 2 : 1;  // Luma and chroma each have a flag or a code.
  out.flag(true);                                 // first_slice_segment_in_pic_flag
  out.ue(pps.id);
  out.bits(pps.num_extra_slice_header_bits, 0);
  out.ue(p_slice);
  if (pps.output_flag_present) out.flag(true);  // pic_output_flag
  out.bits(sps.log2_max_pic_order_cnt_lsb, pic_order_cnt_lsb_after(original, distance));
  write_reference_picture_set(out, sps);
  if (sps.temporal_mvp_enabled) out.flag(false);  // slice_temporal_mvp_enabled_flag
  if (sps.sample_adaptive_offset_enabled) out.bits(components, 0);
  out.flag(true);                               // num_ref_idx_active_override_flag
  out.ue(0);                                    // num_ref_idx_l0_active_minus1
  if (pps.cabac_init_present) out.flag(false);  // cabac_init_flag
  if (pps.weighted_pred) {
    for (int i = 0; i < components; ++i) out.ue(0);  // The denominators are 1,
    out.bits(components, 0);                         // and there are no weights.
  }
  out.ue(4);  // five_minus_max_num_merge_cand
  out.se(0);  // slice_qp_delta
  if (pps.slice_chroma_qp_offsets_present) {
    out.se(0);  // slice_cb_qp_offset
    out.se(0);  // slice_cr_qp_offset
  }
  if (pps.chroma_qp_offset_list_enabled) out.flag(false);       // cu_chroma_qp_offset_enabled_flag
  if (pps.deblocking_filter_override_enabled) out.flag(false);  // deblocking_filter_override_flag
  if (pps.loop_filter_across_slices_enabled && !pps.deblocking_filter_disabled) out.flag(true);
  if (pps.tiles_enabled || pps.entropy_coding_sync_enabled)
    fl::hevc::write_entry_points(out, data.substream_sizes);
  if (pps.slice_segment_header_extension_present) out.ue(0);  // Its length.
  out.rbsp_trailing_bits();                                   // The same as byte_alignment().
}

/// A CRA picture goes on with the encoder's picture order count, which repeats have overtaken. As
/// a BLA picture, whose syntax is the same, it starts a new sequence instead.
SharedBytes as_broken_link(std::span<const uint8_t> access_unit) {
  std::vector<uint8_t> out(access_unit.begin(), access_unit.end());
  std::span<const uint8_t> rest = out;
  for (NalUnit unit; !(unit = take_nal_unit(rest)).empty();) {
    if (nal_type(unit) == cra) out[unit.data() - out.data()] = bla_w_lp << 1;
  }
  return SharedBytes(std::move(out));
}

class Stream final : public CodedStream {
 public:
  void learn_sps(NalUnit unit) override { parser_.learn_sps(unit); }
  void learn_pps(NalUnit unit) override { parser_.learn_pps(unit); }

  std::optional<SharedBytes> pass(const SharedBytes& access_unit, NalUnit slices) override {
    const bool after_repeat = repeats_ > 0;
    const std::optional<SliceHeader> header = parser_.slice_header(slices);
    const bool follows_on =
        header && header->pic_order_cnt_lsb == pic_order_cnt_lsb_after(last_, repeats_ + 1);
    if (after_repeat && !follows_on && kind_of(slices, Codec::hevc) != NalKind::key_slice)
      return std::nullopt;
    repeats_ = 0;
    understood_ = header.has_value();
    if (header) {
      if (header->sps != last_.sps || header->pps != last_.pps) data_ = {};
      last_ = *header;
    }
    return after_repeat && nal_type(slices) == cra ? as_broken_link(access_unit) : access_unit;
  }

  bool can_repeat() const override { return understood_; }
  bool needs_key_frame_after() const override { return true; }

  NalUnit delimiter() const override {
    static constexpr std::array<uint8_t, 3> i_and_p_slices{35 << 1, 1, 0b001'10000};
    return i_and_p_slices;
  }

  void append_repeat(std::vector<uint8_t>& out) override {
    if (data_.bytes.empty()) data_ = skipped_picture(last_.sps, last_.pps);
    NalWriter writer = fl::hevc::start_nal_unit(out, fl::hevc::NalType::trail_r);
    write_slice_header(writer, last_, static_cast<uint32_t>(++repeats_), data_);
    out.insert(out.end(), data_.bytes.begin(), data_.bytes.end());
  }

 private:
  Parser parser_;
  SliceHeader last_;         ///< Of the latest picture that was understood.
  bool understood_ = false;  ///< Whether that is the latest of all.
  int64_t repeats_ = 0;      ///< Since then.
  SliceData data_;           ///< The same in all repeats, and made for the first.
};

}  // namespace
}  // namespace fl::repeats::hevc

std::unique_ptr<fl::repeats::CodedStream> fl::repeats::hevc_stream() {
  return std::make_unique<hevc::Stream>();
}
