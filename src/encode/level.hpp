#pragma once

#include <algorithm>
#include <span>

#include "codec/level_choice.hpp"
#include "encode/encoder.hpp"

/// What the back ends share to keep a stream within its Annex A level.
namespace fl {

inline VideoStandard standard_of(Codec codec) {
  return codec == Codec::hevc ? VideoStandard::hevc : VideoStandard::h264;
}

LevelRequest level_request(const EncoderConfig& config);

/// The VBV bitrate and buffer size that a hardware encoder is held to. For H.264 they are the Main
/// profile's: a device may lack High, or check against the lower limits.
Vbv hardware_vbv(const LevelChoice& choice);

/// Makes the Annex B parameter sets in `bytes` declare at least this level and tier. It is for
/// encoders that cannot be told the level.
void raise_level(std::span<uint8_t> bytes, const VideoLevel& level);

/// Models a stream's VBV buffer. It warns once if the level's limit begins to cost quality, and
/// once if the encoder has exceeded that limit.
class LevelWatch {
 public:
  /// `capped` says whether the encoder was told to hold the stream within the level, and
  /// `max_bitrate` is the highest bitrate that the encoder accepts at this level.
  LevelWatch(const EncoderConfig& config, const LevelChoice& choice, bool capped,
             int64_t max_bitrate);

  void add(const Packet& packet);

  int64_t vbv_room() const { return std::max<int64_t>(choice_.vbv.buffer_bits - vbv_fullness_, 1); }

  /// The bitrate to change to when `wanted` is asked for. The level cannot rise with it.
  int64_t allow(int64_t wanted);

 private:
  LevelChoice choice_;
  std::optional<int> qp_;
  int64_t max_bitrate_;
  bool warn_of_cap_;
  bool warn_of_excess_;
  bool warn_of_bitrate_limit_ = true;
  bool first_ = true;
  int64_t vbv_fullness_ = 0;
};

}  // namespace fl
