#include "encode/level.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/log.hpp"

namespace fl {
namespace {

/// The byte that a decoder reads at `offset` of a NAL unit, or null if the unit is shorter.
uint8_t* byte_in_unit(std::span<uint8_t> unit, int offset) {
  int zeros = 0;
  for (uint8_t& byte : unit) {
    if (zeros >= 2 && byte < 3) return nullptr;  // The next start code.
    const bool emulation_prevention = zeros >= 2 && byte == 3;
    zeros = byte == 0 ? zeros + 1 : 0;
    if (!emulation_prevention && offset-- == 0) return &byte;
  }
  return nullptr;
}

/// Returns false at a slice, as no parameter sets come after one.
bool raise_in_h264_unit(std::span<uint8_t> unit, const VideoLevel& level) {
  constexpr int last_slice_type = 5;
  constexpr int sps = 7;
  constexpr int level_idc_at = 3;  // 7.3.2.1.1
  const int type = unit[0] & 31;
  uint8_t* const idc = type == sps ? byte_in_unit(unit, level_idc_at) : nullptr;
  if (idc && *idc != 0) *idc = std::max<int>(*idc, level.idc());
  return type > last_slice_type;
}

bool raise_in_hevc_unit(std::span<uint8_t> unit, const VideoLevel& level) {
  constexpr int vps = 32;
  constexpr int sps = 33;
  const int type = unit[0] >> 1 & 63;
  if (type != vps && type != sps) return type > sps;
  // profile_tier_level() starts with the tier, and has the level in its twelfth byte (7.3.3).
  const int start = type == vps ? 6 : 3;
  constexpr uint8_t tier_flag = 0x20;
  if (uint8_t* const idc = byte_in_unit(unit, start + 11); idc && *idc != 0) {
    *idc = std::max<int>(*idc, level.idc());
    if (level.high_tier) *byte_in_unit(unit, start) |= tier_flag;
  }
  return true;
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
  constexpr std::array<uint8_t, 3> start_code{0, 0, 1};
  const auto raise =
      level.standard == VideoStandard::h264 ? raise_in_h264_unit : raise_in_hevc_unit;
  do {
    bytes = {std::ranges::search(bytes, start_code).end(), bytes.end()};
  } while (!bytes.empty() && raise(bytes, level));
}

LevelWatch::LevelWatch(const EncoderConfig& config, const LevelChoice& choice, bool capped,
                       int64_t max_bitrate)
    : choice_(choice),
      qp_(config.options.qp),
      max_bitrate_(std::max(max_bitrate, config.options.bitrate)),
      cap_is_news_(capped && config.options.bitrate == 0),
      excess_is_news_(choice.fits) {}

void LevelWatch::add(const Packet& packet) {
  const Vbv& vbv = choice_.vbv;
  const int64_t bits = 8 * std::ssize(packet.bytes);
  const int64_t largest = std::exchange(first_, false) ? vbv.first_picture_bits : vbv.picture_bits;
  const int64_t filled = backlog_ + bits;
  backlog_ = std::max<int64_t>(filled - vbv.drain_bits, 0);
  const auto limit = [&] {
    return fmt::format("the {:g} Mbit/s of {}", static_cast<double>(vbv.bitrate) / 1e6,
                       choice_.level.name());
  };
  // The encoders begin to hold back when an eighth to a half of the buffer is in use.
  if (backlog_ > vbv.buffer_bits / 8 && std::exchange(cap_is_news_, false)) {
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
  if ((filled > vbv.buffer_bits || bits > largest) && std::exchange(excess_is_news_, false)) {
    warn(
        "the encoder has exceeded the limits of {}, so hardware decoders may refuse the video; a "
        "bitrate or a higher QP prevents that",
        choice_.level.name());
  }
}

int64_t LevelWatch::allow(int64_t wanted) {
  if (wanted <= max_bitrate_ || !choice_.fits) return wanted;
  if (std::exchange(limit_is_news_, false)) {
    warn(
        "the bitrate stops at {} rather than {}, as this video began in {}; open the recorder with "
        "the highest bitrate that it will need, and then lower it",
        max_bitrate_, wanted, choice_.level.name());
  }
  return max_bitrate_;
}

}  // namespace fl
