#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "pipeline/branch.hpp"
#include "pipeline/splicer.hpp"

namespace fl {

/// One of the encoder's frames, filled.
struct Developed {
  Reservation pixels;
  Arrival arrival;
  Controls controls;
};

/// Decides what an encoder gets for each index, and where key frames must be.
///
/// At a constant rate a missing frame becomes a repeat, which costs no encoding. Only where a file
/// starts, or might, is the picture before encoded again, as a key frame. If there is none before,
/// the next one stands in.
class Sequencer : Immovable {
 public:
  /// A longer outage stays a gap.
  static constexpr int most_repeated_seconds = 60;

  Sequencer(const BranchPlan& plan, Encoder& encoder, Ledger& ledger, Outlet outlet);

  /// `lasting` is the same frame under a handle that may be kept.
  void encode(const Developed& frame, const Frame& lasting);

  /// Deals with the absences before this index that follow the latest frame.
  void catch_up(int64_t until);

  /// Returns whether more packets will come without another frame.
  bool poll() { return encoder_.poll(deliver_); }

  /// Counts time in which no frame came. A crash loses what the encoder holds, and with few frames
  /// coming that could be minutes, so after half a second it must give them up.
  void waited_for_frames(Clock::duration time) { waited_ += time; }
  void end_a_long_hold();

  void flush() { encoder_.flush(deliver_); }

 private:
  void fill(const std::vector<Absence>& absences, const Frame* next);
  void keep_gap(const Absence& absence, int64_t last_index, const Frame* next);
  void hold_place(const Absence& absence, const Frame* next);
  void move_to(int64_t index, int64_t count);
  bool needs_key_frame(int64_t index, int64_t pts);
  int64_t first_index() const;
  int64_t segment_of(int64_t index) const;
  void submit(const Frame& frame, const FrameProps& props, Controls controls);

  const BranchPlan& plan_;
  Encoder& encoder_;
  Ledger& ledger_;
  Splicer splicer_;
  PacketHandler deliver_;

  int64_t frames_ = 0;
  int64_t next_index_ = 0;
  int64_t last_pictured_ = -1;
  bool has_picture_ = false;   ///< From this trial, to repeat.
  std::optional<Frame> last_;  ///< That picture, if it is video.
  bool key_frame_due_ = false;
  int repeats_ = 0;  ///< Since the encoder had a frame.
  int64_t since_forced_key_ = 0;
  int64_t segment_ = 0;
  int64_t origin_index_ = 0;  ///< The start of the trial,
  int64_t origin_pts_ = 0;    ///< and its time, if the rate is not constant.

  Clock::duration waited_{};
  struct Entry {
    int64_t pts;
    Clock::duration waited;  ///< `waited_` as it was then.
  };
  std::deque<Entry> in_encoder_;
};

}  // namespace fl
