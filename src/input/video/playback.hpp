#pragma once

#include <deque>
#include <map>
#include <set>

#include "input/video/decoder.hpp"

namespace fl::video {

/// A frame of the video.
struct Shown {
  int64_t packet = 0;              ///< The number of its packet.
  std::optional<int64_t> ticks{};  ///< When it is shown, in the stream's time base.
  int bytes = 0;                   ///< Of that packet.
  /// Null if the frame is damaged or lost, or is predicted from one that is.
  ffmpeg::Owned<AVFrame> picture{};
};

/// Decodes from where the demuxer stands, and gives the frames in display order. A frame is held
/// until all that it may be predicted from have left the decoder, as only then is their damage
/// known.
class Playback : Immovable {
 public:
  Playback(Demuxer& demuxer, const DecoderOptions& options);

  const Decoder& decoder() const { return decoder_; }

  /// Whether the decoder may give pictures in another order than it got them.
  bool reorders() const { return decoder_.context().has_b_frames > 0; }

  /// Whether each packet is one frame, so that one without a picture has failed. Otherwise it may
  /// be a second field, or a picture that is never shown. It is known from the first frame on.
  bool is_regular() const { return is_regular_; }

  /// The packet from which on frames are what decoding from the start gives, once there is one.
  std::optional<int64_t> anchor() const { return anchor_; }

  /// How many packets at the start of the file refer to pictures that came before it.
  int64_t orphans() const { return orphans_; }

  std::optional<Shown> next();

  /// After the demuxer's seek.
  void restart();

 private:
  /// A packet, from when it is sent until its frame is given.
  struct Entry {
    enum class State { pending, decoded, absent };

    std::optional<Moment> moment;
    bool has_pts;
    bool is_key;
    bool is_frame;
    int bytes;
    bool may_be_cut;
    State state = State::pending;
    bool is_suspect = false;  ///< The decoder failed on it, or on one near it.
    bool is_damaged = false;
    int64_t rank = 0;  ///< In the decoder's output.
    ffmpeg::Owned<AVFrame> picture{};

    bool is_due_before(const Entry& other) const {
      return has_pts && other.has_pts && moment < other.moment;
    }
  };

  /// The latest frame from which decoding can start. The leading frames, which come after it and
  /// are shown before it, may also be predicted from the GOP before.
  struct Gop {
    std::optional<Moment> pts{};
    std::optional<int64_t> rank{};
    int64_t last_leading = 0;
    bool is_intact = true;
    bool leading_are_intact = true;
    bool starts_file = false;
  };

  void feed();
  void receive(Decoded decoded);
  void judge_in_order();
  void judge(int64_t number, Entry& entry);
  bool starts_video(const Entry& entry) const;
  bool is_leading(int64_t number, const Entry& entry) const;
  void hold_place_of(int64_t number, const Entry& lost);
  bool is_settled(int64_t number) const;
  Shown release();

  Demuxer& demuxer_;
  Decoder decoder_;
  std::map<int64_t, Entry> entries_;  ///< By their packets' numbers.
  std::deque<int64_t> due_;           ///< Those numbers, in display order.
  std::multiset<Moment> moments_;     ///< Of the frames that are yet to be given.
  std::optional<Gop> gop_;
  std::optional<int64_t> anchor_;
  int64_t next_to_judge_ = 0;
  int64_t pictures_ = 0;
  int64_t orphans_ = 0;
  bool is_regular_;
  bool drained_ = false;
};

}  // namespace fl::video
