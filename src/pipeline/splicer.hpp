#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "codec/repeater.hpp"
#include "frame/absence.hpp"
#include "pipeline/plan.hpp"

namespace fl {

/// Where a branch's packets go, and the indices that have none.
struct Outlet {
  PacketHandler write;
  std::function<void(const Absence&)> skip;
};

/// Puts repeats and gaps between an encoder's packets, in the order in which they were asked for,
/// however long the encoder holds its frames. It gives live video its timestamps too.
class Splicer : Immovable {
 public:
  /// `blank` is the encoder's.
  Splicer(const BranchPlan& plan, SharedBytes blank, Outlet outlet);

  /// For each frame that goes into the encoder, and for its packet.
  void expect_packet() { ++expected_; }
  void take(const Packet& packet);

  bool has_had_a_packet() const { return taken_ > 0; }
  bool can_repeat() const;
  bool needs_key_frame_after_repeat() const {
    return repeater_ && repeater_->needs_key_frame_after();
  }

  /// Whether packets have lately taken over half of their frames' time to write.
  bool writing_is_slow() const { return writing_debt_ > Clock::duration::zero(); }

  /// Each of these is for the first index of `absence`. A hole is a blank packet.
  void repeat(const Absence& absence) { add({absence, Kind::repeat, expected_}); }
  void leave_hole(const Absence& absence) { add({absence, Kind::hole, expected_}); }

  /// This is for all its indices.
  void skip(const Absence& absence) { add({absence, Kind::gap, expected_}); }

 private:
  enum class Kind { repeat, hole, gap };
  struct Insert {
    Absence absence;
    Kind kind;
    int64_t after;  ///< The number of packets that come before it.
  };

  void add(const Insert& insert);
  void insert_those_due();
  template <class MakeBytes>
  void write(MakeBytes make_bytes, bool key, const FrameProps& props);

  const BranchPlan& plan_;
  SharedBytes blank_;
  Outlet outlet_;
  std::optional<Repeater> repeater_;
  std::optional<SharedBytes> last_bytes_;  ///< For a codec whose pictures stand alone.
  std::deque<Insert> waiting_;
  int64_t expected_ = 0;
  int64_t taken_ = 0;
  Clock::duration writing_debt_{};
  bool broken_ = false;  ///< A packet was lost here, so no later one could be decoded.
};

}  // namespace fl
