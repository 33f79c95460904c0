#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "codec/codec.hpp"
#include "codec/packet.hpp"
#include "develop/options.hpp"
#include "format/frame_rate.hpp"
#include "frame/pool.hpp"
#include "frame/stream.hpp"

namespace fl {

/// What the user asked of a video encoder. With neither quantiser nor bitrate, quality is constant.
struct EncodeOptions {
  std::string encoder = "auto";
  std::optional<Codec> codec{};
  Preset preset = Preset::balanced;
  std::optional<int> qp{};
  int64_t bitrate = 0;
  int gop = 0;    ///< In frames; 0 means two seconds.
  int depth = 0;  ///< Bits a sample; 0 chooses.
  bool low_latency = false;
  Gamma applied_gamma = Gamma::none;  ///< By whoever made the frames.

  bool operator==(const EncodeOptions&) const = default;
  bool has_no_video_options() const { return *this == EncodeOptions{.depth = depth}; }
};

/// One is being filled, one encoded, and the rest wait for the GPU between the two.
inline constexpr int encoder_input_frames = 6;

struct EncoderConfig {
  Codec codec = Codec::h264;
  /// FFV1, DNG and Codec::raw keep the format. Other encoders choose theirs, of the same depth.
  ImageSpec image{};
  FrameRate rate{};
  EncodeOptions options{};
  Gpu* gpu = nullptr;  ///< Where the frames will be made, if not on the CPU.

  bool live = false;  ///< It must keep up, and hold few frames back.

  bool beside_standard_output = false;  ///< This video or another goes there.

  DevelopOptions kept{};  ///< For FFV1 and DNG, which store these and do not apply them.

  /// A live recording keeps the latest, in case it must stand in for a missing one.
  int input_frames() const { return encoder_input_frames + (live ? 1 : 0); }

  int gop() const;
  bool deep() const { return image.format->samples.bits > 8; }
};

/// What the caller wants changed from this frame on.
struct Controls {
  bool key_frame = false;
  /// 0, or the present bitrate, changes nothing. Only for an encoder that was opened with a
  /// bitrate.
  int64_t bitrate = 0;
  int repeats_before = 0;  ///< What a Repeater puts between the last picture and this one.
};

/// Turns frames into packets: one for each, in the same order, though perhaps some calls later.
/// The const members, except headers(), may be used from several threads.
class Encoder : Immovable {
 public:
  virtual ~Encoder() = default;

  /// The name that selects the encoder, and a line that describes it to the user.
  virtual const char* name() const = 0;
  virtual std::string description() const = 0;

  /// The frames that encode() takes. The encoder supplies them because it knows the layout and the
  /// memory that it needs.
  virtual const Pool& inputs() const = 0;

  /// The stream on which those frames are best made, if the encoder works on one.
  virtual StreamChoice input_stream() const { return on_host; }

  /// For a container's header: the Annex B parameter sets, which key frames hold too, or FFV1's
  /// Configuration Record.
  virtual std::span<const uint8_t> headers() const { return {}; }

  /// For a live recording of pictures that stand alone: a packet that reads as zeros, and takes
  /// almost no writing. An uncompressed one has no bytes.
  virtual SharedBytes blank() const { return {}; }

  virtual void encode(const Frame& frame, const FrameProps& props, Controls controls,
                      const PacketHandler& deliver) = 0;

  /// Delivers the packets that are ready. Returns whether more will come without another frame.
  virtual bool poll(const PacketHandler& /*deliver*/) { return false; }

  /// Delivers the packets that the encoder is holding back for look-ahead or for its frame threads.
  /// Unlike after flush(), more frames may follow.
  virtual void stop_holding_frames(const PacketHandler& /*deliver*/) {}

  /// Whether it heeds Controls::repeats_before, so that no key frame need follow a repeat.
  virtual bool allows_for_repeats() const { return false; }

  virtual bool can_change_bitrate() const { return true; }

  /// Delivers the packets that are still due. No frame may follow.
  virtual void flush(const PacketHandler& /*deliver*/) {}
};

/// Checks the configuration and opens the encoder that it names.
std::unique_ptr<Encoder> open_encoder(const EncoderConfig& config);

void validate_bitrate(int64_t bitrate);

}  // namespace fl
