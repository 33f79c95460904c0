#include "encode/level.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "codec/annex_b.hpp"

namespace fl {
namespace {

/// The byte at `offset` of a NAL unit, not counting emulation prevention bytes, or null if the unit
/// is shorter.
uint8_t* rbsp_byte(std::span<uint8_t> unit, int offset) {
  int zeros = 0;
  for (uint8_t& byte : unit) {
    const bool emulation_prevention = zeros >= 2 && byte == 3;
    zeros = byte == 0 ? zeros + 1 : 0;
    if (!emulation_prevention && offset-- == 0) return &byte;
  }
  return nullptr;
}

void raise_in_h264_sps(std::span<uint8_t> sps, const VideoLevel& level) {
  constexpr int level_idc_at = 3;  // 7.3.2.1.1
  uint8_t* const idc = rbsp_byte(sps, level_idc_at);
  if (idc && *idc != 0) *idc = std::max<int>(*idc, level.idc());
}

/// profile_tier_level() starts with the tier, and has the level in its twelfth byte (7.3.3).
void raise_in_hevc_set(std::span<uint8_t> set, NalKind kind, const VideoLevel& level) {
  const int start = kind == NalKind::vps ? 6 : 3;
  constexpr uint8_t tier_flag = 0x20;
  if (uint8_t* const idc = rbsp_byte(set, start + 11); idc && *idc != 0) {
    *idc = std::max<int>(*idc, level.idc());
    if (level.high_tier) *rbsp_byte(set, start) |= tier_flag;
  }
}

}  // namespace

LevelRequest level_request(const EncoderConfig& config) {
  return {standard_of(config.codec), config.image.size, config.rate, config.options.qp,
          config.options.bitrate};
}

Vbv hardware_vbv(const LevelChoice& choice) {
  Vbv vbv = choice.vbv;
  if (choice.level.standard == VideoStandard::hevc) return vbv;
  for (int64_t* bits : {&vbv.bitrate, &vbv.buffer_bits, &vbv.drain_bits}) *bits = *bits * 4 / 5;
  return vbv;
}

void raise_level(std::span<uint8_t> bytes, const VideoLevel& level) {
  const Codec codec = level.standard == VideoStandard::hevc ? Codec::hevc : Codec::h264;
  std::span<const uint8_t> sets = inspect(bytes, codec).parameter_sets;
  for (NalUnit unit; !(unit = take_nal_unit(sets)).empty();) {
    const NalKind kind = kind_of(unit, codec);
    if (kind != NalKind::vps && kind != NalKind::sps) continue;
    const std::span<uint8_t> set = bytes.subspan(unit.data() - bytes.data(), unit.size());
    codec == Codec::hevc ? raise_in_hevc_set(set, kind, level) : raise_in_h264_sps(set, level);
  }
}

LevelWatch::LevelWatch(const EncoderConfig& config, const LevelChoice& choice, bool capped,
                       int64_t max_bitrate)
    : choice_(choice),
      qp_(config.options.qp),
      max_bitrate_(std::max(max_bitrate, config.options.bitrate)),
      warn_of_cap_(capped && config.options.bitrate == 0),
      warn_of_excess_(choice.fits) {}

void LevelWatch::add(const Packet& packet) {
  const Vbv& vbv = choice_.vbv;
  const int64_t bits = 8 * std::ssize(packet.bytes);
  const int64_t largest = std::exchange(first_, false) ? vbv.first_picture_bits : vbv.picture_bits;
  const int64_t filled = vbv_fullness_ + bits;
  vbv_fullness_ = std::max<int64_t>(filled - vbv.drain_bits, 0);
  const auto limit = [&] {
    return fmt::format("the {:g} Mbit/s of {}", static_cast<double>(vbv.bitrate) / 1e6,
                       choice_.level.name());
  };
  // The encoders begin to raise the QP when the VBV buffer is an eighth to a half full.
  if (vbv_fullness_ > vbv.buffer_bits / 8 && std::exchange(warn_of_cap_, false)) {
    if (qp_) {
      warn(
          "at QP {} this video needs more than {}, so the QP rises if that lasts; .y4m keeps "
          "every sample",
          *qp_, limit());
    } else {
      inform(
          "this video needs more than {}, so its quality drops if that lasts; a QP or a "
          "bitrate can choose a higher level",
          limit());
    }
  }
  if ((filled > vbv.buffer_bits || bits > largest) && std::exchange(warn_of_excess_, false)) {
    warn(
        "the encoder has exceeded the limits of {}, so hardware decoders may refuse the video; a "
        "bitrate or a higher QP prevents that",
        choice_.level.name());
  }
}

int64_t LevelWatch::allow(int64_t wanted) {
  if (wanted <= max_bitrate_ || !choice_.fits) return wanted;
  if (std::exchange(warn_of_bitrate_limit_, false)) {
    warn(
        "the bitrate stops at {} rather than {}, as this video began in {}; open the recorder with "
        "the highest bitrate that it will need, and then lower it",
        max_bitrate_, wanted, choice_.level.name());
  }
  return max_bitrate_;
}

}  // namespace fl
