#include "mux/vui_timing.hpp"

#include "codec/annex_b.hpp"
#include "encode/level.hpp"

namespace fl {
namespace {

constexpr int field_bits = 32;

uint64_t read_bits(std::span<const uint8_t> rbsp, size_t at, int count) {
  uint64_t value = 0;
  for (; count > 0; --count, ++at) value = value << 1 | (rbsp[at / 8] >> (7 - at % 8) & 1);
  return value;
}

void write_field(std::span<uint8_t> rbsp, size_t at, uint64_t value) {
  for (int bit = field_bits - 1; bit >= 0; --bit, ++at) {
    const int shift = 7 - static_cast<int>(at % 8);
    rbsp[at / 8] = (rbsp[at / 8] & ~(1 << shift)) | (value >> bit & 1) << shift;
  }
}

/// Both standards have timing_info_present_flag, num_units_in_tick and time_scale in a row (E.1.1
/// of H.264; 7.3.2.1 and E.2.1 of H.265). Their ratio is known, so they are found without parsing
/// all that comes before: no other 65 bits of a parameter set have it.
void rewrite_timing_info(std::span<uint8_t> rbsp, uint64_t ticks_a_frame, FrameRate old,
                         FrameRate rate) {
  constexpr size_t length = 1 + 2 * field_bits;
  for (size_t at = 0; at + length <= 8 * rbsp.size(); ++at) {
    const uint64_t num_units_in_tick = read_bits(rbsp, at + 1, field_bits);
    const uint64_t time_scale = read_bits(rbsp, at + 1 + field_bits, field_bits);
    if (read_bits(rbsp, at, 1) == 1 && num_units_in_tick != 0 &&
        time_scale * old.denominator == num_units_in_tick * ticks_a_frame * old.numerator) {
      write_field(rbsp, at + 1, rate.denominator);
      write_field(rbsp, at + 1 + field_bits, ticks_a_frame * rate.numerator);
      return;
    }
  }
}

}  // namespace

std::vector<uint8_t> with_rate(std::span<const uint8_t> stream, const Track& track, FrameRate rate,
                               Tally so_far) {
  if (rate == track.rate) return {stream.begin(), stream.end()};
  std::vector<uint8_t> restated;
  for (NalUnit unit; !(unit = take_nal_unit(stream)).empty();) {
    if (!is_parameter_set(unit, track.codec)) {
      append_unit(restated, unit);
      continue;
    }
    std::vector<uint8_t> rbsp = without_emulation_prevention(unit);
    rewrite_timing_info(rbsp, track.codec == Codec::h264 ? 2 : 1, track.rate, rate);
    append_unit(restated, with_emulation_prevention(rbsp));
  }
  if (rate.fps() > track.rate.fps()) {
    const VideoStandard standard = standard_of(track.codec);
    const double packet_bits = 8.0 * so_far.bytes / std::max<int64_t>(so_far.packets, 1);
    const auto bitrate = static_cast<int64_t>(packet_bits * rate.fps());
    raise_level(restated, lowest_level(standard, track.spec.size, rate, bitrate));
  }
  return restated;
}

}  // namespace fl
