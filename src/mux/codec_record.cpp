#include "mux/codec_record.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "codec/annex_b.hpp"
#include "mux/byte_writer.hpp"

namespace fl {
namespace {

constexpr int chroma_420 = 1;

/// The first `count` bytes of the SPS, without emulation prevention bytes.
std::vector<uint8_t> sps_prefix(Codec codec, std::span<const uint8_t> headers, size_t count) {
  for (const NalUnit unit : find_parameter_sets(ParameterSet::sequence, codec, headers)) {
    std::vector<uint8_t> plain = without_emulation_prevention(unit);
    if (plain.size() < count) break;
    plain.resize(count);
    return plain;
  }
  fail(Fault::internal, "the encoder gave no whole {} sequence parameter set; try another with {}",
       name_of(codec), option("encoder"));
}

void write_units(ByteWriter& out, const std::vector<NalUnit>& units) {
  for (const NalUnit unit : units) {
    out.u16(unit.size());
    out.append(unit);
  }
}

void write_chroma_format_and_depth(ByteWriter& out, int depth) {
  out.u8(0xFC | chroma_420);
  out.u8(0xF8 | (depth - 8));  // Luma,
  out.u8(0xF8 | (depth - 8));  // and chroma.
}

/// AVCDecoderConfigurationRecord, clause 5.3.3.1 of ISO/IEC 14496-15.
void write_avcc(ByteWriter& out, int depth, std::span<const uint8_t> headers) {
  const auto start = sps_prefix(Codec::h264, headers, 4);
  out.append(std::span(start).subspan(1));  // Profile, constraints and level.
  out.u8(0xFC | (nal_length_size - 1));
  for (const ParameterSet kind : {ParameterSet::sequence, ParameterSet::picture}) {
    const auto units = find_parameter_sets(kind, Codec::h264, headers);
    out.u8((kind == ParameterSet::sequence ? 0xE0 : 0) | units.size());
    write_units(out, units);
  }
  constexpr int high_profile = 100;
  if (start[1] < high_profile) return;
  write_chroma_format_and_depth(out, depth);
  out.u8(0);  // No extensions of the sequence parameter set.
}

/// HEVCDecoderConfigurationRecord, clause 8.3.3.1 of ISO/IEC 14496-15.
void write_hvcc(ByteWriter& out, int depth, std::span<const uint8_t> headers, bool in_band) {
  const auto start = sps_prefix(Codec::hevc, headers, 15);
  out.append(std::span(start).subspan(3));  // Profile, tier, constraints and level.
  out.u16(0xF000);                          // min_spatial_segmentation_idc is 0,
  out.u8(0xFC);                             // and so is parallelismType.
  write_chroma_format_and_depth(out, depth);
  out.u16(0);  // No average frame rate.
  const int layers = (start[2] >> 1 & 7) + 1;
  const int nested = start[2] & 1;
  out.u8(layers << 3 | nested << 2 | (nal_length_size - 1));

  using enum ParameterSet;
  const auto kinds = {video, sequence, picture};
  out.u8(kinds.size());
  for (const ParameterSet kind : kinds) {
    const int complete = in_band ? 0 : 0x80;
    const auto units = find_parameter_sets(kind, Codec::hevc, headers);
    out.u8(complete | nal_type_of(kind, Codec::hevc));
    out.u16(units.size());
    write_units(out, units);
  }
}

}  // namespace

CodecRecord codec_record(Codec codec, int depth, std::span<const uint8_t> headers, bool in_band) {
  ByteWriter out;
  out.u8(1);  // The version.
  codec == Codec::hevc ? write_hvcc(out, depth, headers, in_band) : write_avcc(out, depth, headers);
  return {{out.bytes().begin(), out.bytes().end()}, in_band};
}

}  // namespace fl
